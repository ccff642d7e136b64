#pragma once

#include <cstdint>

#include "codegen/testing/check.h"

namespace codegen {

// Whether the interpreter takes more than about `steps` operations over `func`.
bool TakesMoreSteps(const LoweredFunc& func, const Arguments& arguments, int64_t steps);

}  // namespace codegen
