#pragma once

// A vector held as a list of shorter vectors and scalars, its lanes in order.

#include <vector>

#include "codegen/target/target.h"
#include "transform/legalize/values.h"

namespace codegen::legalize {

// The lanes of each part in which the Target computes a vector of `lanes`.
std::vector<int> PartWidths(int lanes, const Target& target);

// One value with the chosen lanes of `parts`, in a form that backends take. It may repeat a part.
Expr GatherLanes(const Exprs& parts, const std::vector<int>& lanes);
// The same for `count` lanes from `first` on.
Expr SliceLanes(const Exprs& parts, int first, int count);
// The same lanes in parts of other widths.
Exprs Regroup(const Exprs& parts, const std::vector<int>& widths);

// Whether some lane, or every lane, of a bool vector is set.
Expr AnyLane(const Exprs& parts);
Expr EveryLane(const Exprs& parts);

// `count` lanes of a ramp, from `first` on.
Expr SliceRamp(const Expr& base, const Expr& stride, int first, int count);

}  // namespace codegen::legalize
