#pragma once

#include "codegen/target/target.h"
#include "transform/fission/outer_scope.h"

namespace codegen {

// Makes a loop parallel exactly if it fills memory that is not a few private elements. A serial
// loop becomes parallel if its trips prove independent; and, where there is no compute shader to
// run it, also if all that they pass on is a few values, which each element then computes again
// from a checkpoint. Vector stores become parallel loops too.
Stmt ExposeParallelLoops(const Stmt& work, OuterScope& outer, const Target& target);

}  // namespace codegen
