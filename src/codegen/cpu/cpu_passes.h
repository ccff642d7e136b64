#pragma once

#include <vector>

#include "codegen/codegen/backend.h"

namespace codegen {

// Splits a loop whose body is `if (whole vector) { ... } else { ... }` into a main loop and a tail.
LoweredFunc PeelTails(const LoweredFunc& func, const PassContext& context);

// Compares ramps of indices in 32-bit lanes, and asks whether any lane passes with one scalar test.
LoweredFunc NarrowMasks(const LoweredFunc& func, const PassContext& context);

// Replaces gathers by dense loads and shuffles: those that together read a square, and masked ones
// of every second element.
LoweredFunc ShuffleGathers(const LoweredFunc& func, const PassContext& context);

inline std::vector<BackendPass> CpuPasses() {
  return {{"simplify-kernels", {"peel-tails", PeelTails}},
          {"simplify-kernels", {"shuffle-gathers", ShuffleGathers}},
          {"simplify-kernels", {"narrow-masks", NarrowMasks}}};
}

}  // namespace codegen
