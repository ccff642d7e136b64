#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace codegen {

// Serves requests in forked processes, so that a crash or a hang costs one request. A worker lives
// for many requests. GPU drivers do not survive a fork, so the caller must not have started the one
// that the workers use, as even ResolveTarget may.
class WorkerPool {
 public:
  using Serve = std::function<std::string(const std::string& request)>;

  struct Outcome {
    std::string request;
    // None if the worker threw, crashed or ran out of time. Then `failure` says which.
    std::optional<std::string> reply = {};
    std::string failure = {};
  };

  // With `workers` 0, there is one for each core.
  WorkerPool(int workers, double timeout_seconds, Serve serve);
  ~WorkerPool();
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;

  int size() const { return static_cast<int>(workers_.size()); }
  // Requests whose outcome has not been taken.
  int pending() const { return pending_; }

  void Submit(std::string request);
  // Waits for any one of the pending requests.
  Outcome Next();

 private:
  class Worker;

  void StartQueuedRequests();

  std::chrono::duration<double> timeout_;
  Serve serve_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::deque<std::string> queue_;
  int pending_ = 0;
};

}  // namespace codegen
