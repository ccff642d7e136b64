#pragma once

// Random testing of a target, and the shrinking of what fails. Both run the target in forked
// processes, so call them before this one has resolved or opened a GPU target.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "codegen/testing/check.h"
#include "codegen/transform/schedule.h"

namespace codegen {

// All that it takes to repeat a check.
struct TestCase {
  LoweredFunc func;
  Schedule schedule = {};
  Sizes sizes = {};
  // Whether to build the variant for these sizes.
  bool is_specialized = false;
  uint64_t seed = 1;
  // If given, these serve in place of generated ones.
  Arguments arguments = {};
};

struct Finding {
  enum class Kind : uint8_t {
    kPassed,
    // `subject` is the capability that the target lacks.
    kRefused,
    // The function has a race, say, so nothing can be expected of a target.
    kMeaningless,
    // `subject` is the pass.
    kPassFailed,
    kBackendFailed,
    // Lowering crashed or hung, or the run is too long to interpret after every pass.
    kFailedSomewhere,
  };

  TestCase test;
  Kind kind = Kind::kPassed;
  std::string subject = {};
  std::string message = {};

  bool failed() const { return kind >= Kind::kPassFailed; }
  // "the pass 'simplify' is at fault: ...".
  std::string ToString() const;
};

struct WorkerOptions {
  // Processes. 0 is one for each core.
  int jobs = 0;
  // For each function.
  double timeout_seconds = 120;
};

// A well-typed function without races, with sizes and perhaps a schedule. It depends on nothing but
// the seed.
TestCase RandomTestCase(uint64_t seed);

// Checks the cases of `count` seeds from `first_seed` on, and shows each result to `report` as soon
// as it is known. Throws Error if the target cannot run at all.
void Fuzz(const std::string& target, uint64_t first_seed, int64_t count,
          const std::function<void(const Finding&)>& report, const WorkerOptions& options = {});

// Shrinks the function, its schedule and its sizes for as long as it fails in the same way, showing
// each step to `report`. If it does not fail, the finding says what it does.
Finding Reduce(const TestCase& test, const std::string& target,
               const std::function<void(const Finding&)>& report = {},
               const WorkerOptions& options = {});

// Writes the function to `path`, and any schedule beside it. Returns the `codegen check` command
// that repeats the finding, which also heads the file; `more_words` go at its end.
std::string WriteReproducer(const Finding& finding, const std::string& target,
                            const std::filesystem::path& path,
                            const std::vector<std::string>& more_words = {});

}  // namespace codegen
