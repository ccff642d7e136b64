#pragma once

// The work that a worker process does: building and checking some groups of cases together.

#include <string>
#include <vector>

#include "testing/conform/case.h"

namespace codegen::conform {

using Batch = std::vector<Group>;

struct GroupOutcome {
  // "" if the group passed.
  std::string failure;
  // The position in ArgumentsOf of the arguments on which it failed.
  size_t argument_set = 0;
};

// One outcome for each group. Throws Error if they do not build.
std::vector<GroupOutcome> RunBatch(const Batch& batch, const std::string& target);

// The forms in which these pass between processes. The cases are among AllCases.
std::string Encode(const Batch& batch);
Batch DecodeBatch(const std::string& text);
std::string Encode(const std::vector<GroupOutcome>& outcomes);
std::vector<GroupOutcome> DecodeOutcomes(const std::string& text);

}  // namespace codegen::conform
