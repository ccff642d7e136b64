#pragma once

// Runs jobs in a child process, so that a driver that crashes or hangs costs one job.

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>

namespace codegen {

// The child is a fork, which serves request after request and is replaced when it dies. A driver's
// threads do not survive a fork, so this process must not have opened a device, nor resolved a
// target that asks one.
class IsolatedWorker {
 public:
  using Job = std::function<std::string(const std::string& request)>;

  struct Reply {
    enum class Status : uint8_t { kDone, kThrew, kCrashed, kTimedOut };
    Status status = Status::kDone;
    // What the job returned, or else a description of what happened.
    std::string text;

    bool is_done() const { return status == Status::kDone; }
  };

  // With a timeout of 0 there is no child, and jobs run in this process.
  IsolatedWorker(Job job, double timeout_seconds);
  ~IsolatedWorker();
  IsolatedWorker(const IsolatedWorker&) = delete;
  IsolatedWorker& operator=(const IsolatedWorker&) = delete;

  Reply Run(const std::string& request);

 private:
  Reply RunHere(const std::string& request) const;
  void Start();
  [[noreturn]] void Serve(int socket) const;
  // Gives the child's wait status.
  int Stop();

  Job job_;
  double timeout_seconds_;
  pid_t child_ = 0;
  int socket_ = -1;
};

}  // namespace codegen
