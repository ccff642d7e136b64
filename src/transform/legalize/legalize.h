#pragma once

// The passes of LegalizationPasses(), in order. Each may leave behind whatever a later one removes.

#include "codegen/ir/nodes.h"
#include "codegen/transform/pass.h"

namespace codegen::legalize {

// Refuses f64 where the Target lacks it, and passes scalars of other missing types as u32.
LoweredFunc LegalizeParameters(const LoweredFunc& func, const PassContext& context);

// Leaves only the element types and atomic operations that the Target has in memory.
LoweredFunc LegalizeStorage(const LoweredFunc& func, const PassContext& context);

// Leaves only the lane counts, vector operations and vector accesses that the Target has.
LoweredFunc LegalizeLanes(const LoweredFunc& func, const PassContext& context);

// Computes f16 and bf16 in f32.
LoweredFunc LegalizeHalfFloats(const LoweredFunc& func, const PassContext& context);

// Calls the math library, also for the divisions, roots and fmas that the Target gets wrong.
LoweredFunc LegalizeMath(const LoweredFunc& func, const PassContext& context);

// Leaves only the Target's builtins, and core operations and casts on their easy domains.
LoweredFunc LegalizeOperations(const LoweredFunc& func, const PassContext& context);

// Holds 8- and 16-bit integers in 32 bits.
LoweredFunc LegalizeNarrowIntegers(const LoweredFunc& func, const PassContext& context);

// Holds 64-bit integers as pairs of u32.
LoweredFunc LegalizeWideIntegers(const LoweredFunc& func, const PassContext& context);

// Fuses multiplications into additions, outside exact regions.
LoweredFunc FormFma(const LoweredFunc& func, const PassContext& context);

}  // namespace codegen::legalize
