#pragma once

// The cheapest vector form of an index, or of a load, that is a formula of the lane.

#include "transform/lower/lanes.h"
#include "transform/lower/vectorize.h"

namespace codegen {

class VectorAccess {
 public:
  VectorAccess(const Lanes& lanes, const VectorizeContext& context)
      : lanes_(lanes), context_(context) {}

  // A ramp, or a scalar if the lane cancels out. Null if the index is not linear in the lane.
  Expr Linear(const Expr& index) const;
  // Whether the load may run in lanes that are masked off.
  bool IsHarmless(const LoadNode& load) const;
  // Lanes at constant distances from each other, as one dense load and a shuffle. Otherwise null.
  Expr AsShuffle(const LoadNode& load) const;

  // An index without its min and max, and a uniform test that those change no lane.
  struct Unclamped {
    Expr index;
    Expr test;
  };
  // Both are null if the index has no such clamp.
  Unclamped WithoutClamps(const Expr& index) const;

 private:
  const Lanes& lanes_;
  const VectorizeContext& context_;
};

}  // namespace codegen
