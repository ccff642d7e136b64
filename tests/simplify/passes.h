#pragma once

#include <string>
#include <string_view>

#include "codegen/ir/text.h"
#include "codegen/ir/visitor.h"
#include "common/expect.h"
#include "ir/analysis.h"
#include "transform/passes.h"

namespace codegen {

using PassFunction = LoweredFunc (*)(const LoweredFunc&, const PassContext&);

// Runs a pass for the least Target, with 32-bit indices.
inline LoweredFunc Apply(PassFunction pass, const LoweredFunc& func) {
  const Target target;
  return pass(func, {target, 32});
}

inline LoweredFunc Guarded(const LoweredFunc& func) {
  return Apply(GuardAccesses, Apply(Normalize, func));
}

inline int CountOf(std::string_view part, const std::string& text) {
  int count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace codegen
