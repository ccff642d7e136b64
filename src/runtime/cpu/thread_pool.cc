#include "runtime/cpu/thread_pool.h"

#include <fmt/core.h>
#include <pthread.h>
#include <pthreadpool.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "codegen/support/error.h"

namespace codegen {
namespace {

constexpr int kMaxThreads = 1024;

// The pool is never destroyed, so that a launch is safe while the process exits.
std::atomic<pthreadpool_t> shared_pool = nullptr;
std::atomic<int> thread_count = 0;

// A child of fork has none of the pool's threads, and perhaps a locked copy of its mutex. It may
// also be given other processors.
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

pthreadpool_t SharedPool() {
  pthreadpool_t pool = shared_pool;
  if (pool != nullptr) return pool;
  pthreadpool_t fresh = pthreadpool_create(CpuThreadCount());
  if (fresh == nullptr) throw Error("cannot start the pool of threads");
  if (shared_pool.compare_exchange_strong(pool, fresh)) return fresh;
  pthreadpool_destroy(fresh);
  return pool;
}

}  // namespace

int CpuThreadCount() {
  if (thread_count == 0) thread_count = ChooseThreadCount();
  return thread_count;
}

void RunOnThreads(int count, const std::function<void(int)>& work) {
  if (count == 1) return work(0);
  auto run = [&](size_t worker) { work(static_cast<int>(worker)); };
  // Without the flag, idle workers spin for milliseconds on processors that the host program needs.
  pthreadpool_parallelize_1d(
      SharedPool(),
      [](void* context, size_t worker) { (*static_cast<decltype(run)*>(context))(worker); }, &run,
      count, PTHREADPOOL_FLAG_YIELD_WORKERS);
}

}  // namespace codegen
