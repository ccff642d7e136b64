#pragma once

#include <vector>

#include "codegen/ir/nodes.h"

namespace codegen {

// Turns expressions that are evaluated together, and may share nodes, into trees. Each large node
// with several uses gets a `let`, appended to `stmts` unless only a lazy branch may evaluate it.
// Block expressions are cloned. Throws SourceError if the trees would still exceed the limit.
std::vector<Expr> NameSharedNodes(const std::vector<Expr>& roots, std::vector<Stmt>& stmts);

}  // namespace codegen
