#pragma once

#include <cstdint>
#include <string>

#include "codegen/testing/fuzz.h"
#include "testing/worker_pool.h"

namespace codegen {

// The case's own arguments, or else a generated set in each style.
std::vector<Arguments> ArgumentSetsOf(const TestCase& test);

// Checks test cases on a target, in worker processes, and finds who is at fault.
class Examiner {
 public:
  enum class Depth : char {
    // Builds and runs the case.
    kWhole = 'w',
    // Interprets it after each pass, and leaves the backend out.
    kPasses = 'p',
  };

  struct Result {
    int64_t ticket;
    Finding finding;
  };

  // `arguments`, if any, serve every case. Throws Error if the target has no device.
  Examiner(std::string target, Arguments arguments, const WorkerOptions& options);

  int workers() const { return pool_.size(); }
  int pending() const { return pool_.pending(); }

  void Submit(int64_t ticket, const TestCase& test, Depth depth);
  // RandomTestCase(seed), which a worker makes, since choosing a schedule runs passes.
  void SubmitRandom(uint64_t seed);
  Result Next();

 private:
  std::string Serve(const std::string& request) const;

  std::string target_;
  Arguments arguments_;
  WorkerPool pool_;
};

}  // namespace codegen
