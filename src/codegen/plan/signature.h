#pragma once

#include "codegen/ir/nodes.h"
#include "codegen/plan/host_exprs.h"
#include "runtime/plan/plan.h"

namespace codegen {

// Fills in what a plan says of the arguments, from the function as its author wrote it.
void PlanSignature(const LoweredFunc& func, HostExprs& exprs, FunctionPlan& plan);

}  // namespace codegen
