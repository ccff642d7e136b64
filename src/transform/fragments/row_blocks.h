#pragma once

#include "codegen/target/target.h"
#include "transform/fission/outer_scope.h"
#include "transform/fission/stage.h"

namespace codegen {

// Hands a stage to `next`, a large contraction as two. In the first a fragment computes several
// rows, one for each render target, so that they share its fetches. The second interleaves the
// rows.
Stmt InRowBlocks(const Stage& stage, OuterScope& outer, const Target& target,
                 const StageRewrite& next);

}  // namespace codegen
