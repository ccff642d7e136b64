#pragma once

// How an index changes as loop variables do.

#include <vector>

#include "transform/analyzer.h"
#include "transform/arith/algebra.h"

namespace codegen::arith {

// See Analyzer's methods of the same names.
Interval IntervalOver(Algebra& algebra, const Expr& expr, const std::vector<Axis>& axes);
Expr StrideOf(Algebra& algebra, const Expr& expr, const Var& var);

}  // namespace codegen::arith
