#pragma once

// A fold's combiner spelled out as ordinary IR.

#include <vector>

#include "codegen/ir/nodes.h"

namespace codegen {

// The tuple that changes nothing when combined, with the types of the fold's values.
std::vector<Expr> IdentityOf(const Fold& fold);

// The combination of two tuples. It may append definitions to `stmts`, and evaluates each operand
// once. All of the results must be computed before any operand's storage is overwritten.
std::vector<Expr> Combine(const Combiner& combiner, const std::vector<Expr>& earlier,
                          const std::vector<Expr>& later, std::vector<Stmt>& stmts);

}  // namespace codegen
