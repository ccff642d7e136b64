#include "runtime/opengl/worker.h"

#include <unistd.h>

#include <utility>

namespace codegen::opengl {

Worker::Worker() : process_(getpid()), thread_([this] { Loop(); }) {}

Worker::~Worker() {
  Post([this] { stopping_ = true; });
  thread_.join();
}

bool Worker::is_alive() const { return getpid() == process_; }

std::future<void> Worker::Post(std::function<void()> task) {
  std::unique_lock lock(mutex_);
  std::future<void> result = tasks_.emplace_back(std::move(task)).get_future();
  lock.unlock();
  changed_.notify_one();
  return result;
}

void Worker::Loop() {
  while (!stopping_) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !tasks_.empty(); });
    std::packaged_task<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace codegen::opengl
