#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

namespace codegen::opengl {

// A thread that runs tasks in order.
class Worker {
 public:
  Worker();
  // Runs the tasks that remain.
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  // False in the child of a fork, which inherits no threads.
  bool is_alive() const;
  // The future throws what the task threw.
  std::future<void> Post(std::function<void()> task);

 private:
  void Loop();

  pid_t process_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::packaged_task<void()>> tasks_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace codegen::opengl
