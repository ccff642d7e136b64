#pragma once

// How a schedule names the parts of a function. Where several share a name, `i@2` is the second in
// the order of the text. Each function throws Error, listing the names, if there is no match.

#include <string>

#include "codegen/ir/nodes.h"

namespace codegen {

// The index of a loop or of a reduce.
Var FindLoop(const LoweredFunc& func, const std::string& name);
Buffer FindBuffer(const LoweredFunc& func, const std::string& name);

}  // namespace codegen
