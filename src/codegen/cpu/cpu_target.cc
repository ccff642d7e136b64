#include "codegen/cpu/cpu_target.h"

#include <string>

namespace codegen {

Target MakeCpuTarget(const TargetSpec& spec, const CpuTraits& traits) {
  Target target;
  target.spec = spec;
  target.execution = Execution::kTasks;
  target.atomic_types = {kI8, kI16, kI32, kI64, kU8, kU16, kU32, kU64};
  target.storage_types = target.atomic_types;
  target.storage_types.insert({kF32, kF64});
  target.types = target.storage_types;
  target.types.insert(kBool);

  // Without an instruction for it, this is a call of the C library.
  target.builtins = {"exact_fma.f64"};
  if (spec.Choice("fma", "on", {"on", "off"}) == "on" && traits.has_fma)
    target.builtins.insert("fma");
  if (traits.has_rounding) target.builtins.insert({"floor", "ceil", "trunc", "round"});

  target.vector_bytes = std::stoi(
      spec.Choice("vector_bytes", std::to_string(traits.vector_bytes), {"0", "16", "32", "64"}));
  target.vector_registers = traits.vector_registers;
  if (target.vector_bytes > 0) {
    target.max_lanes = target.vector_bytes;
    target.vector_arithmetic = true;
    target.masked_access = true;
    target.unaligned_access = true;
  }
  target.exact_division = true;
  target.flushes_denormals = false;
  target.max_groups = INT64_MAX;
  return target;
}

}  // namespace codegen
