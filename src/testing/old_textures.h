#pragma once

#include "codegen/ir/nodes.h"

namespace codegen {

// A device draws a fragment kernel beside the memory that it replaces, so the kernel's loads see
// what was there before. The interpreter has no such rule, and would find a race. This gives those
// loads a copy to read.
LoweredFunc WithOldTexturesCopied(const LoweredFunc& func);

}  // namespace codegen
