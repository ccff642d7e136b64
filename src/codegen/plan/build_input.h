#pragma once

#include "codegen/codegen/build.h"

namespace codegen {

// Throws Error unless every function verifies, and the options name only what the program has.
void CheckBuildInput(const Program& program, const BuildOptions& options);

// The schedule that the options give `func`, if any, with the program's intrinsics to choose from.
Schedule ScheduleOf(const LoweredFunc& func, const Program& program, const BuildOptions& options);

}  // namespace codegen
