#pragma once

// The values of operations on scalar constants. Each gives null if an operand is not a constant, or
// if the result is not fixed to the bit: a transcendental function, a NaN's payload, an index that
// overflows.

#include "codegen/ir/nodes.h"

namespace codegen::arith {

Expr FoldOp(Op op, const std::vector<Expr>& args);
Expr FoldCast(DataType type, const Expr& value);
Expr FoldBitcast(DataType type, const Expr& value);

}  // namespace codegen::arith
