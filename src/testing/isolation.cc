#include "testing/isolation.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <optional>
#include <utility>

#include "codegen/support/error.h"

namespace codegen {
namespace {

using Clock = std::chrono::steady_clock;
using Status = IsolatedWorker::Reply::Status;

// A message is its length and then its bytes. A closed socket shows when the answer is awaited.
void Send(int socket, const std::string& text) {
  const uint64_t length = text.size();
  const std::string bytes =
      std::string(reinterpret_cast<const char*>(&length), sizeof length) + text;
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = send(socket, bytes.data() + done, bytes.size() - done, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    done += std::max<ssize_t>(count, 0);
  }
}

bool ReceiveBytes(int socket, char* data, size_t size, Clock::time_point deadline) {
  constexpr int kPollMilliseconds = 100;
  while (size > 0) {
    if (Clock::now() >= deadline) return false;
    pollfd readable{socket, POLLIN, 0};
    if (poll(&readable, 1, kPollMilliseconds) <= 0) continue;
    const ssize_t count = recv(socket, data, size, 0);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    data += count;
    size -= count;
  }
  return true;
}

std::optional<std::string> Receive(int socket, Clock::time_point deadline) {
  uint64_t length = 0;
  if (!ReceiveBytes(socket, reinterpret_cast<char*>(&length), sizeof length, deadline)) return {};
  std::string text(length, '\0');
  if (!ReceiveBytes(socket, text.data(), length, deadline)) return {};
  return text;
}

}  // namespace

IsolatedWorker::IsolatedWorker(Job job, double timeout_seconds)
    : job_(std::move(job)), timeout_seconds_(timeout_seconds) {}

IsolatedWorker::~IsolatedWorker() {
  if (child_ != 0) Stop();
}

IsolatedWorker::Reply IsolatedWorker::Run(const std::string& request) {
  if (timeout_seconds_ == 0) return RunHere(request);
  if (child_ == 0) Start();
  const auto deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                           std::chrono::duration<double>(timeout_seconds_));
  Send(socket_, request);
  if (const auto answer = Receive(socket_, deadline)) {
    return {static_cast<Status>(answer->front()), answer->substr(1)};
  }
  const bool timed_out = Clock::now() >= deadline;
  const int status = Stop();
  if (timed_out) return {Status::kTimedOut, fmt::format("no result after {} s", timeout_seconds_)};
  return {Status::kCrashed,
          WIFSIGNALED(status)
              ? fmt::format("the process crashed: {}", strsignal(WTERMSIG(status)))
              : fmt::format("the process exited with status {}", WEXITSTATUS(status))};
}

IsolatedWorker::Reply IsolatedWorker::RunHere(const std::string& request) const {
  try {
    return {Status::kDone, job_(request)};
  } catch (const std::exception& error) {
    return {Status::kThrew, error.what()};
  }
}

void IsolatedWorker::Start() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw Error(fmt::format("cannot connect to a worker process: {}", std::strerror(errno)));
  }
  // Or the child would print again what is buffered.
  std::fflush(nullptr);
  const pid_t child = fork();
  const int fork_error = errno;
  if (child == 0) {
    close(ends[0]);
    Serve(ends[1]);
  }
  close(ends[1]);
  if (child < 0) {
    close(ends[0]);
    throw Error(fmt::format("cannot start a worker process: {}", std::strerror(fork_error)));
  }
  child_ = child;
  socket_ = ends[0];
}

void IsolatedWorker::Serve(int socket) const {
  // A hung child must not outlive an interrupted parent.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  while (const auto request = Receive(socket, Clock::time_point::max())) {
    const Reply reply = RunHere(*request);
    std::fflush(nullptr);
    Send(socket, static_cast<char>(reply.status) + reply.text);
  }
  _exit(0);
}

int IsolatedWorker::Stop() {
  kill(child_, SIGKILL);
  int status = 0;
  while (waitpid(child_, &status, 0) < 0 && errno == EINTR) {
  }
  close(std::exchange(socket_, -1));
  child_ = 0;
  return status;
}

}  // namespace codegen
