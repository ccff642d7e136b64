#include "runtime/cpu/thread_pool.h"

#include <fmt/core.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <system_error>
#include <thread>

#include "codegen/support/error.h"

namespace codegen {
namespace {

constexpr int kMaxThreads = 1024;

// A model is a hundred launches of tens of microseconds each. So a helper stays awake for the next
// one, but not long enough to take a processor from the host program, and a launch never waits for
// a helper to wake. General pools do one or the other.
class Pool {
 public:
  void Start(int helpers) {
    // The program's signals are for its own threads.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    try {
      for (int i = 0; i < helpers; ++i) std::thread(&Pool::Help, this).detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer helpers will do.
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  void Run(int count, const std::function<void(int)>& work) {
    if (is_taken_.exchange(true, std::memory_order_acquire)) return work(0);
    work_ = &work;
    seats_ = count - 1;
    seats_.notify_all();
    work(0);
    seats_ = 0;
    while (working_ > 0) std::this_thread::yield();
    is_taken_.store(false, std::memory_order_release);
  }

 private:
  [[noreturn]] void Help() {
    constexpr std::chrono::microseconds kStayAwake(300);
    while (true) {
      const auto bedtime = std::chrono::steady_clock::now() + kStayAwake;
      while (seats_ == 0 && std::chrono::steady_clock::now() < bedtime) std::this_thread::yield();
      seats_.wait(0);
      // In this order, so that a launch that has given out a seat sees who is still at work.
      ++working_;
      int seat = seats_;
      while (seat > 0 && !seats_.compare_exchange_weak(seat, seat - 1)) {
      }
      if (seat > 0) (*work_)(seat);
      --working_;
    }
  }

  std::atomic<bool> is_taken_ = false;
  const std::function<void(int)>* work_ = nullptr;
  std::atomic<int> seats_ = 0;
  std::atomic<int> working_ = 0;
};

// The pool is never destroyed, so that a launch is safe while the process exits.
std::atomic<Pool*> shared_pool = nullptr;
std::atomic<int> thread_count = 0;

// A child of fork has none of the pool's threads, and may be given other processors.
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] {
  shared_pool = nullptr;
  thread_count = 0;
});

int ChooseThreadCount() {
  const char* setting = std::getenv("CODEGEN_THREADS");
  if (setting == nullptr || *setting == '\0') {
    cpu_set_t allowed;
    const bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    const int processors =
        is_known ? CPU_COUNT(&allowed) : static_cast<int>(std::thread::hardware_concurrency());
    return std::clamp(processors, 1, kMaxThreads);
  }
  const std::string_view text = setting;
  int count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 1 || count > kMaxThreads) {
    throw Error(
        fmt::format("CODEGEN_THREADS is a number from 1 to {}, not '{}'", kMaxThreads, text));
  }
  return count;
}

Pool& SharedPool() {
  Pool* pool = shared_pool;
  if (pool != nullptr) return *pool;
  auto fresh = std::make_unique<Pool>();
  if (!shared_pool.compare_exchange_strong(pool, fresh.get())) return *pool;
  fresh->Start(CpuThreadCount() - 1);
  return *fresh.release();
}

}  // namespace

int CpuThreadCount() {
  if (thread_count == 0) thread_count = ChooseThreadCount();
  return thread_count;
}

void RunOnThreads(int count, const std::function<void(int)>& work) {
  if (count == 1) return work(0);
  SharedPool().Run(count, work);
}

}  // namespace codegen
