#include "interrupts.h"

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <mutex>

#include "bindings.h"
#include "codegen/support/error.h"

namespace codegen::python {
namespace {

bool IsDoneWithin(const std::future<void>& work, std::chrono::milliseconds time) {
  return work.wait_for(time) == std::future_status::ready;
}

// `exit` waits for these before it destroys the libraries that they use.
void KeepUntilDone(std::future<void> work) {
  static std::mutex mutex;
  static std::vector<std::future<void>> abandoned;
  const std::lock_guard lock(mutex);
  std::erase_if(abandoned, [](const std::future<void>& each) { return IsDoneWithin(each, {}); });
  abandoned.push_back(std::move(work));
}

}  // namespace

void PollSignals() {
  const nb::gil_scoped_acquire acquire;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void RunAbandonably(std::function<void(const std::function<void()>& poll)> work) {
  const auto is_abandoned = std::make_shared<std::atomic<bool>>(false);
  std::future<void> done = std::async(std::launch::async, std::move(work), [is_abandoned] {
    if (*is_abandoned) throw Error("interrupted");
  });
  try {
    while (!IsDoneWithin(done, std::chrono::milliseconds(50))) PollSignals();
  } catch (...) {
    *is_abandoned = true;
    KeepUntilDone(std::move(done));
    throw;
  }
  done.get();
}

}  // namespace codegen::python
