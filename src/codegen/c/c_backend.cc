#include <fmt/format.h>

#include <map>

#include "codegen/c/codegen_vector_c.h"
#include "codegen/c/host_compiler.h"
#include "codegen/cpu/cpu_passes.h"
#include "codegen/cpu/cpu_target.h"
#include "runtime/cpu/host_cpu.h"

namespace codegen {
namespace {

const std::map<std::string, CpuTraits>& KnownCpus() {
  static const std::map<std::string, CpuTraits> kCpus = {
      {"generic", {}},
      {"x86-64", {}},
      {"x86-64-v2", {.has_rounding = true}},
      {"x86-64-v3", {.vector_bytes = 32, .has_fma = true, .has_rounding = true}},
      {"x86-64-v4",
       {.vector_bytes = 64, .vector_registers = 32, .has_fma = true, .has_rounding = true}},
      {"aarch64", {.vector_registers = 32, .has_fma = true, .has_rounding = true}},
  };
  return kCpus;
}

std::string CpuOf(const TargetSpec& spec) {
  std::set<std::string> names = {"host"};
  for (const auto& [name, traits] : KnownCpus()) names.insert(name);
  std::string cpu = spec.Choice("cpu", "host", names);
  if (cpu == "host") cpu = HostInstructionSets().back();
  return KnownCpus().contains(cpu) ? cpu : "generic";
}

Target MakeTarget(const TargetSpec& spec) {
  spec.ExpectOptions({"cpu", "device", "fma", "vector_bytes"});
  Target target = MakeCpuTarget(spec, KnownCpus().at(CpuOf(spec)));
  // GCC keeps a vector that is wider than a register in memory.
  if (target.vector_bytes > 0) target.max_lanes = target.vector_bytes / kF32.bytes();
  target.builtins.insert("any");
  return target;
}

DeviceCode Generate(const std::vector<Kernel>& kernels, const Target& target) {
  CodeGenVectorC printer(target);
  for (const Kernel& kernel : kernels) printer.AddFunction(kernel);
  DeviceCode code;
  code.source = printer.Finish();
  return code;
}

void Compile(DeviceCode& code, const Target& target) {
  const std::string baseline = HostInstructionSets().front();
  std::string cpu = CpuOf(target.spec);
  if (cpu == "generic") cpu = baseline;
  if (!cpu.starts_with(baseline)) {
    throw Error(
        fmt::format("the C compiler of this {} machine cannot build for {}; write C for it "
                    "with `codegen build -o FILE.c`",
                    baseline, cpu));
  }
  // Without errno and exception flags to keep, sqrt and floor are single instructions.
  std::vector<std::string> flags = {"-std=c99",
                                    "-O2",
                                    "-w",
                                    "-ffp-contract=off",
                                    "-fno-strict-aliasing",
                                    "-fno-math-errno",
                                    "-fno-trapping-math"};
  if (baseline == "x86-64")
    flags.insert(flags.end(), {"-march=" + cpu, "-mprefer-vector-width=512"});
  code.binary = CompileSharedObject(code.source, flags);
  code.required_features = {cpu};
}

}  // namespace

void RegisterCBackend() {
  RegisterBackend({.name = "c",
                   .summary = "C with vector extensions, built by the system's compiler",
                   .make_target = MakeTarget,
                   .generate = Generate,
                   .compile = Compile,
                   .passes = CpuPasses(),
                   .toolchain = [](const Target& target) {
                     return CpuOf(target.spec) + DescribeHostCompiler();
                   }});
}

}  // namespace codegen
