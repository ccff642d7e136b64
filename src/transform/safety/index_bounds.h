#pragma once

// Which indices of a function fit in 32 bits, and for which arguments.

#include <cstdint>
#include <unordered_set>

#include "codegen/ir/nodes.h"

namespace codegen {

// Half of what 32 bits hold, so that schedules can round extents up and add two indices.
inline constexpr int64_t kMaxNarrowIndex = int64_t{1} << 30;

struct IndexBounds {
  // Under this, every index that is not listed below fits.
  Expr condition;
  // Expressions, variables among them, and buffers whose values need 64 bits.
  std::unordered_set<const ExprNode*> wide_exprs;
  std::unordered_set<const BufferNode*> wide_buffers;
  // The variables of loops whose bounds only the running code can hold to kMaxNarrowIndex.
  std::unordered_set<const VarNode*> unbounded_axes;
};

// `func` has no blocks and no layouts in its accesses.
IndexBounds FindIndexBounds(const LoweredFunc& func);

}  // namespace codegen
