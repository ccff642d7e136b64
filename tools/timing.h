#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <vector>

#include "codegen/runtime/module.h"

namespace codegen::cli {

class Stopwatch {
 public:
  double Seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

struct Timing {
  // In seconds a call.
  double median = 0;
  double fastest = 0;
  int64_t calls = 0;
};

// A call that has run once, and whose tensors are on the device, so that timing it leaves out
// compiling and copying.
class WarmCall {
 public:
  WarmCall(const Module& module, const std::string& function, Arguments arguments);

  // Calls the function for about `seconds`, and at least once.
  Timing Measure(double seconds) const;
  std::vector<KernelTime> Profile() const { return function_.Profile(arguments_); }
  // What the call moves if it reads each input and writes each output once.
  int64_t Bytes() const;

 private:
  Function function_;
  std::shared_ptr<Device> device_;
  std::vector<Argument> arguments_;
};

}  // namespace codegen::cli
