#pragma once

#include "codegen/ir/nodes.h"

namespace codegen {

// Removes what no output and no fault depends on. Kernels, barriers, `while` loops, and group and
// thread loops stay.
LoweredFunc RemoveDeadCode(const LoweredFunc& func);

}  // namespace codegen
