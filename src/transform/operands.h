#pragma once

#include <vector>

#include "codegen/ir/nodes.h"

namespace codegen {

// `expr`, which is not a block, with others in place of its Operands.
Expr WithOperands(const Expr& expr, const std::vector<Expr>& operands);

}  // namespace codegen
