#pragma once

#include "codegen/codegen/backend.h"
#include "codegen/codegen/build.h"

namespace codegen {

// A module whose functions are not lowered, but handed to Backend::execute at each call.
Module MakeDirectModule(const Program& program, const Target& target, const BuildOptions& options,
                        const Backend& backend);

}  // namespace codegen
