#include <fmt/core.h>

#include "codegen/codegen/backend.h"
#include "codegen/cpu/cpu_passes.h"
#include "codegen/llvm/codegen_llvm.h"

namespace codegen {
namespace {

Target MakeTarget(const TargetSpec& spec) {
  spec.ExpectOptions({"cpu", "device", "features", "fma", "triple", "vector_bytes"});
  const Machine machine = Machine::For(spec);
  Target target = MakeCpuTarget(spec, machine.traits);
  target.builtins.insert({"abs", "any", "clz", "copysign", "isnan", "popcount", "mulhi.i16",
                          "mulhi.u16", "mulhi.i32", "mulhi.u32"});
  // Without instructions for it, LLVM would call routines that not every process has.
  if (machine.converts_f16) target.storage_types.insert(kF16);
  return target;
}

DeviceCode Generate(const std::vector<Kernel>& kernels, const Target& target) {
  const Machine machine = Machine::For(target.spec);
  CodeGenLLVM generator(machine);
  for (const Kernel& kernel : kernels) generator.AddFunction(kernel);
  DeviceCode code;
  code.source = generator.Finish();
  code.required_features = machine.required_features;
  return code;
}

void Compile(DeviceCode& code, const Target& target) {
  code.binary = CompileToObject(code.source, Machine::For(target.spec));
}

std::string Toolchain(const Target& target) {
  const Machine machine = Machine::For(target.spec);
  return fmt::format("{} {} {} {}", LlvmIdentity(), machine.triple, machine.cpu,
                     machine.feature_string);
}

}  // namespace

void RegisterLlvmBackend() {
  RegisterBackend({.name = "llvm",
                   .summary = "machine code from LLVM, for this processor or another",
                   .make_target = MakeTarget,
                   .generate = Generate,
                   .compile = Compile,
                   .passes = CpuPasses(),
                   .toolchain = Toolchain});
}

}  // namespace codegen
