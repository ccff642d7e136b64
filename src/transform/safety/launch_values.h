#pragma once

#include "codegen/ir/nodes.h"
#include "ir/analysis.h"

namespace codegen {

// The symbols and scalar parameters.
VarSet ArgumentVars(const LoweredFunc& func);

// Whether the host can compute this node from its operands before a launch.
bool IsHostArithmetic(const Expr& expr);

// Whether the host can compute all of `expr`, given the values of `known`.
bool IsLaunchValue(const Expr& expr, const VarSet& known);

}  // namespace codegen
