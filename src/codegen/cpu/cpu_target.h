#pragma once

#include "codegen/target/target.h"

namespace codegen {

// What matters of a processor to shared passes.
struct CpuTraits {
  int vector_bytes = 16;
  int vector_registers = 16;
  // Instructions for fused multiply-add, and for floor, ceil, trunc and round.
  bool has_fma = false;
  bool has_rounding = false;
};

// What the backends for CPUs have in common. It reads the options `fma` and `vector_bytes`.
Target MakeCpuTarget(const TargetSpec& spec, const CpuTraits& traits);

}  // namespace codegen
