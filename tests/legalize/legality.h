#pragma once

#include <string>

#include "codegen/ir/nodes.h"
#include "codegen/target/target.h"

namespace codegen {

// Something in the kernels of `func` that `target` has not declared, or "".
std::string FindIllegal(const LoweredFunc& func, const Target& target);

}  // namespace codegen
