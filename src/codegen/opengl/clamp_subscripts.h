#pragma once

#include "codegen/transform/pass.h"

namespace codegen {

// A GLSL compiler may unroll loops and fold constants, and then reject a subscript that is out of
// range on a path that is never taken. This keeps each one that it could work out within its array.
LoweredFunc ClampSubscripts(const LoweredFunc& func, const PassContext& context);

}  // namespace codegen
