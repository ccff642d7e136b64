#pragma once

// The shared passes, in the order in which pipeline.cc first runs them. Each keeps the function's
// signature and meaning.

#include "codegen/ir/nodes.h"
#include "codegen/transform/pass.h"

namespace codegen {

// Inlines helpers, apart from the Target's own intrinsics; makes folds of f16 and bf16 accumulate
// in f32; and lifts blocks.
LoweredFunc Normalize(const LoweredFunc& func, const PassContext& context);

// Turns block expressions into statements before the one that uses them. One under a lazy `if`
// makes that `if` a statement.
LoweredFunc LiftBlocks(const LoweredFunc& func, const PassContext& context);
Stmt LiftBlocks(const Stmt& stmt);

// Folds constants, does algebra on indices, and removes decided branches and unused definitions.
// On a legal kernel it introduces no operation or type that legalization would have to remove.
LoweredFunc Simplify(const LoweredFunc& func, const PassContext& context);

// Proves each access in range, or checks it once at launch, or guards it with a fault. Then
// rewrites buffers with layouts into their physical shapes. Leaves no block expression.
LoweredFunc GuardAccesses(const LoweredFunc& func, const PassContext& context);

// A condition on the arguments under which 32-bit indices are safe, once WidenUnboundedIndices has
// run. It leaves a margin for the rounding up that the default rules add.
Expr NarrowIndexCondition(const LoweredFunc& func, const Schedule& schedule = {});
// With 32-bit indices, computes in i64 the indices that data can make arbitrarily large.
LoweredFunc WidenUnboundedIndices(const LoweredFunc& func, const PassContext& context);

// Computes a temporary where it is read, if that costs less than storing it.
LoweredFunc InlineCheapStages(const LoweredFunc& func, const PassContext& context);

// Under Execution::kTasks, turns thread loops and their barriers into ordinary parallel loops.
LoweredFunc RemoveThreads(const LoweredFunc& func, const PassContext& context);

// Makes fragment kernels of the nests that should or must be ones. Such a kernel is one group.x
// loop over the texels of its outputs (group.y and group.x for an image). It reads textures
// anywhere, and stores once to each output: a whole texel at its own position, perhaps masked.
LoweredFunc LowerToFragments(const LoweredFunc& func, const PassContext& context);

// Keeps every invocation within Target::max_loop_trips, by running long loops in pieces that the
// host drives.
LoweredFunc BoundLoops(const LoweredFunc& func, const PassContext& context);

// Schedules the nests that have no bindings yet.
LoweredFunc ScheduleByRules(const LoweredFunc& func, const PassContext& context);

// Wraps all remaining device work in kernels. The host keeps `let`, `if` and serial `for` over
// symbols and scalar parameters, global `alloc`, `view` and `fault`.
LoweredFunc SplitKernels(const LoweredFunc& func, const PassContext& context);

// Turns reduces and scans into serial loops over variables. Sub-group reduces stay.
LoweredFunc LowerFolds(const LoweredFunc& func, const PassContext& context);

// Gives each compute kernel the form that Kernel::body describes, and each buffer a scope.
LoweredFunc FormLaunches(const LoweredFunc& func, const PassContext& context);

// Makes each access go to a buffer of rank 1, or to a variable. A kernel reaches a buffer of the
// host's through a view at the top of its body. An image that a kernel can use as one keeps rank 3.
LoweredFunc FlattenBuffers(const LoweredFunc& func, const PassContext& context);

// Carries out the vectorized and unrolled bindings.
LoweredFunc ExpandLoops(const LoweredFunc& func, const PassContext& context);

// Rewrites away, inside kernels, the operations, types and lanes that the Target lacks. It is a
// sequence of passes so that each can be shown and checked alone. The last leaves no blocks.
std::vector<Pass> LegalizationPasses();

// Names repeated subexpressions and loads.
LoweredFunc EliminateCommonSubexpressions(const LoweredFunc& func, const PassContext& context);

// Spells the base of each vector access that is known to be aligned as `q * lanes`, and the
// index of a known lane of a texel as `q * 4 + lane`.
LoweredFunc MarkAlignment(const LoweredFunc& func, const PassContext& context);

// Ends each kernel that may still exceed Target::max_loop_trips with a probe that raises a fault if
// it did. No simplification may follow, which would remove the probe.
LoweredFunc ProbeLoops(const LoweredFunc& func, const PassContext& context);

// Divides 32-bit indices by run-time extents with a multiplier that the host works out.
LoweredFunc MultiplyToDivide(const LoweredFunc& func, const PassContext& context);

// Keeps a driver from recognizing integer negations, and chains of integer min or max.
LoweredFunc HideNegations(const LoweredFunc& func, const PassContext& context);
// Keeps a driver from rewriting sums of mulhi.
LoweredFunc HideHighProducts(const LoweredFunc& func, const PassContext& context);

}  // namespace codegen
