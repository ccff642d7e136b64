#pragma once

#include "codegen/codegen/build.h"

namespace codegen {

// Throws Error unless every function verifies, and the options name only what the program has.
void CheckBuildInput(const Program& program, const BuildOptions& options);

}  // namespace codegen
