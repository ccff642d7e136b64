#pragma once

#include "codegen/target/target.h"
#include "transform/fission/outer_scope.h"
#include "transform/fission/stage.h"

namespace codegen {

// Frees texture units: a first stage copies several inputs of one type into one buffer, and a
// second does the work of `stage` from that. Both go to `next`. Throws UnsupportedError if no two
// inputs have the same type.
Stmt PackInputs(const Stage& stage, OuterScope& outer, const Target& target,
                const StageRewrite& next);

}  // namespace codegen
