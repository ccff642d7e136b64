#pragma once

// Operations in terms of the core set. The operands have been rewritten already.

#include "transform/legalize/kernel_rewriter.h"

namespace codegen::legalize {

// These give null if the operation can stay as it is.
Expr LowerIntegerOperation(KernelRewriter& out, Op op, const Exprs& args);
Expr LowerFloatOperation(KernelRewriter& out, Op op, const Exprs& args);

// The saturating cast, by way of one whose operand is in range.
Expr LowerFloatToInteger(KernelRewriter& out, DataType type, const Expr& value);

}  // namespace codegen::legalize
