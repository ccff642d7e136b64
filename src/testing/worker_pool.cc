#include "testing/worker_pool.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <utility>

#include "codegen/support/error.h"
#include "support/check.h"

namespace codegen {
namespace {

using Clock = std::chrono::steady_clock;

// Drivers keep every program that they have compiled, so a worker retires after this many.
constexpr int kRequestsPerWorker = 200;
// The last byte of a reply.
constexpr char kServed = 's';
constexpr char kThrown = 't';

template <typename Transfer>
bool TransferAll(size_t bytes, Transfer transfer) {
  for (size_t done = 0; done < bytes;) {
    const ssize_t count = transfer(done);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

bool Send(int socket, const std::string& message) {
  const size_t size = message.size();
  const std::string all = std::string(reinterpret_cast<const char*>(&size), sizeof size) + message;
  return TransferAll(all.size(), [&](size_t done) {
    return send(socket, all.data() + done, all.size() - done, MSG_NOSIGNAL);
  });
}

std::optional<std::string> Receive(int socket) {
  const auto fill = [&](char* data, size_t bytes) {
    return TransferAll(bytes, [&](size_t done) { return read(socket, data + done, bytes - done); });
  };
  size_t size = 0;
  if (!fill(reinterpret_cast<char*>(&size), sizeof size)) return std::nullopt;
  std::string message(size, '\0');
  if (!fill(message.data(), size)) return std::nullopt;
  return message;
}

[[noreturn]] void ServeUntilClosed(int socket, const WorkerPool::Serve& serve) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  // What a worker builds is built once, and must be what its request says.
  setenv("CODEGEN_CACHE", "off", /*overwrite=*/1);
  setenv("CODEGEN_RECORDS", "off", /*overwrite=*/1);
  while (const std::optional<std::string> request = Receive(socket)) {
    std::string reply;
    try {
      reply = serve(*request) + kServed;
    } catch (const std::exception& error) {
      reply = std::string(error.what()) + kThrown;
    }
    if (!Send(socket, reply)) break;
  }
  _exit(0);
}

}  // namespace

class WorkerPool::Worker {
 public:
  explicit Worker(const Serve& serve) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) FailToStart(errno);
    std::fflush(nullptr);
    process_ = fork();
    const int cause = errno;
    if (process_ == 0) {
      close(sockets[0]);
      // A group of its own, so that a compiler that it has started ends with it.
      setpgid(0, 0);
      ServeUntilClosed(sockets[1], serve);
    }
    close(sockets[1]);
    socket_ = sockets[0];
    if (process_ > 0) return;
    close(socket_);
    FailToStart(cause);
  }
  ~Worker() {
    if (process_ > 0) End();
    close(socket_);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  int socket() const { return socket_; }
  bool is_busy() const { return request_.has_value(); }
  bool is_spent() const { return process_ == 0 || served_ >= kRequestsPerWorker; }
  std::chrono::duration<double> elapsed() const { return Clock::now() - started_; }

  // If the process is gone, Finish says so.
  void Start(std::string request) {
    Send(socket_, request);
    request_ = std::move(request);
    started_ = Clock::now();
    ++served_;
  }

  Outcome Finish() {
    std::optional<std::string> reply = Receive(socket_);
    if (!reply) {
      const int status = End();
      return Fail(WIFSIGNALED(status) ? fmt::format("crashed: {}", strsignal(WTERMSIG(status)))
                                      : fmt::format("exited with status {}", WEXITSTATUS(status)));
    }
    const bool was_served = reply->ends_with(kServed);
    reply->pop_back();
    return was_served ? Outcome{*std::exchange(request_, {}), std::move(reply)} : Fail(*reply);
  }

  Outcome GiveUp(std::chrono::duration<double> timeout) {
    End();
    return Fail(fmt::format("still running after {:g} seconds", timeout.count()));
  }

 private:
  [[noreturn]] static void FailToStart(int cause) {
    throw Error(fmt::format("cannot start a worker process: {}", std::strerror(cause)));
  }

  Outcome Fail(std::string failure) {
    return {*std::exchange(request_, {}), std::nullopt, std::move(failure)};
  }

  // Returns the status, which for a process that was already dying is its own.
  int End() {
    kill(-process_, SIGKILL);
    kill(process_, SIGKILL);
    int status = 0;
    while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    process_ = 0;
    return status;
  }

  pid_t process_ = 0;
  int socket_ = -1;
  int served_ = 0;
  std::optional<std::string> request_;
  Clock::time_point started_;
};

WorkerPool::WorkerPool(int workers, double timeout_seconds, Serve serve)
    : timeout_(timeout_seconds),
      serve_(std::move(serve)),
      workers_(workers > 0 ? workers : std::max(std::thread::hardware_concurrency(), 1U)) {}

WorkerPool::~WorkerPool() = default;

void WorkerPool::Submit(std::string request) {
  queue_.push_back(std::move(request));
  ++pending_;
}

void WorkerPool::StartQueuedRequests() {
  for (std::unique_ptr<Worker>& worker : workers_) {
    if (queue_.empty() || (worker && worker->is_busy())) continue;
    if (!worker || worker->is_spent()) worker = std::make_unique<Worker>(serve_);
    worker->Start(std::move(queue_.front()));
    queue_.pop_front();
  }
}

WorkerPool::Outcome WorkerPool::Next() {
  CODEGEN_CHECK(pending_ > 0);
  StartQueuedRequests();
  --pending_;
  std::vector<Worker*> busy;
  std::vector<pollfd> sockets;
  for (const std::unique_ptr<Worker>& worker : workers_) {
    if (!worker || !worker->is_busy()) continue;
    busy.push_back(worker.get());
    sockets.push_back({worker->socket(), POLLIN, 0});
  }
  constexpr int kPollMilliseconds = 100;
  while (true) {
    if (poll(sockets.data(), sockets.size(), kPollMilliseconds) < 0) continue;
    for (size_t i = 0; i < busy.size(); ++i) {
      if (sockets[i].revents != 0) return busy[i]->Finish();
      if (busy[i]->elapsed() > timeout_) return busy[i]->GiveUp(timeout_);
    }
  }
}

}  // namespace codegen
