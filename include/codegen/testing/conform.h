#pragma once

// The conformance kit: generated cases that compare a backend with the interpreter.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "codegen/ir/nodes.h"
#include "codegen/testing/check.h"

namespace codegen {

struct ConformOptions {
  // A case runs if its name contains one of these, in which `*` matches anything. None is all.
  std::vector<std::string> filters = {};
  // Runs about one case in this many, the same ones each time.
  int sample = 1;
  // Processes that run cases at once. 0 is one for each core.
  int workers = 0;
  // For one batch of cases, and then for one case.
  double timeout_seconds = 120;
};

struct CaseResult {
  enum class Verdict : uint8_t { kPassed, kFailed, kSkipped };

  // "op/add/i8/x4".
  std::string name;
  Verdict verdict = Verdict::kPassed;
  // What went wrong, or the capability that the Target does not declare.
  std::string message = {};
  // Of a failure: the function as IR text, and arguments on which it fails.
  std::string source = {};
  Arguments arguments = {};

  // The first part of the name.
  std::string feature() const { return name.substr(0, name.find('/')); }
};

std::vector<std::string> ConformanceCaseNames(const ConformOptions& options = {});

// Runs the cases in forked processes, so that a crash or a hang costs one case. A GPU driver does
// not survive a fork: call this before anything in the process has used the target. `on_result`
// sees each result as soon as it is known. Throws Error if the target cannot be opened, or if no
// case matches.
std::vector<CaseResult> RunConformance(
    const std::string& target, const ConformOptions& options = {},
    const std::function<void(const CaseResult&)>& on_result = {});

// One test suite for each feature.
std::string JUnitXml(const std::string& target, const std::vector<CaseResult>& results);

// Builds your own functions and compares each with the interpreter, once for each entry of `sizes`.
// It runs in this process, and gives what went wrong, or "". matcher.h wraps it for GoogleTest.
std::string FindMismatch(const Program& program, const std::string& target,
                         const std::vector<Sizes>& sizes = {Sizes{}});

}  // namespace codegen
