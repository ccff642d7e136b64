#pragma once

#include <cstdint>
#include <vector>

#include "codegen/ir/nodes.h"
#include "transform/safety/magnitude.h"

namespace codegen {

// An index lies from -below to above. The default is the constant 0.
struct IndexRange {
  Magnitude below = {};
  Magnitude above = {};
  // Whether memory has a say in it.
  bool is_data = false;
  // Whether it fits in 32 bits whatever the magnitudes say, though arithmetic on it may not.
  bool is_narrow = false;
  // The value in terms of the arguments alone, if the host can compute it. Of any type.
  Expr value = {};

  static IndexRange Constant(int64_t constant);
  static IndexRange Anything();
  static IndexRange AnyNarrow();

  Magnitude magnitude() const { return Larger(below, above); }
  // Whether to count on the launch to find it in range. Computing in 64 bits is always right, and
  // better than refusing arguments of an ordinary size.
  bool IsSmall() const;
  bool Fits() const { return is_narrow || IsSmall(); }
};

IndexRange Either(const IndexRange& a, const IndexRange& b);

// Of an index that is neither a variable nor a load, from those of its operands.
IndexRange RangeOfNode(const Expr& expr, const std::vector<IndexRange>& operands);

}  // namespace codegen
