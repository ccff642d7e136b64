#pragma once

#include <unordered_set>

#include "codegen/ir/nodes.h"

namespace codegen {

// Ends a `while` once one of `faults` is raised in it. A failed guard loads 0, so a search that has
// run off the end of its buffer would otherwise go on for ever.
Stmt StopLoopsAtFaults(const Stmt& body, const std::unordered_set<const StmtNode*>& faults);

}  // namespace codegen
