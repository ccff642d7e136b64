#pragma once

#include <map>
#include <string>
#include <vector>

#include "codegen/ir/nodes.h"
#include "codegen/transform/pass.h"

namespace codegen {

// The shared passes, in order. Their names are unique.
std::vector<Pass> StandardPasses();

// A function lowered for the arguments that meet a condition.
struct LoweredVariant {
  Expr condition;
  int index_bits = 64;
  LoweredFunc func;
};

// Steps that serve one set of sizes.
struct TunedVariant {
  std::map<std::string, int64_t> sizes;
  Schedule schedule;
};

struct LoweringOptions {
  std::vector<Pass> passes = StandardPasses();
  std::map<std::string, int64_t> sizes = {};
  Schedule schedule = {};
  // Sees the first variant only.
  PassObserver after_pass = {};
  // These come before the other variants.
  std::vector<TunedVariant> tuned = {};
};

// The variant after the shared pass of that name. Throws Error if a step does not apply.
LoweredFunc LowerThrough(std::string_view last_pass, const LoweredFunc& func, const Target& target,
                         const TunedVariant& variant);

// Lowers a verified function. A launch takes the first variant whose condition holds; if none does,
// its indices are too large for the Target.
std::vector<LoweredVariant> Lower(const LoweredFunc& func, const Target& target,
                                  const LoweringOptions& options = {});

}  // namespace codegen
