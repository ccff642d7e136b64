#include <fmt/format.h>
#include <llvm-c/Target.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>
#include <memory>
#include <sstream>
#include <vector>

#include "codegen/llvm/bridge/bridge.h"
#include "codegen/support/error.h"
#include "runtime/cpu/cpu_features.h"

namespace codegen {
namespace {

using Subtarget = std::unique_ptr<llvm::MCSubtargetInfo>;

std::string PlatformOf(const llvm::Triple& triple) {
  return fmt::format("{}-{}", triple.getArchName().str(),
                     llvm::Triple::getOSTypeName(triple.getOS()).str());
}

// The processor that distributions assume.
std::string BaselineCpu(const llvm::Triple& triple) {
  if (triple.getArch() == llvm::Triple::x86_64) return "x86-64";
  if (triple.isX86()) return "pentium4";
  if (triple.isRISCV()) return triple.isArch64Bit() ? "generic-rv64" : "generic-rv32";
  return "generic";
}

std::vector<std::string> ImpliedFeatures(const llvm::Triple& triple, bool is_host) {
  std::vector<std::string> features;
  if (is_host) {
    // In a virtual machine, asking the processor is slow.
    static const llvm::StringMap<bool> kHostFeatures = llvm::sys::getHostCPUFeatures();
    for (const auto& entry : kHostFeatures) {
      features.push_back((entry.second ? "+" : "-") + entry.first().str());
    }
    // Turning a feature off also turns off those that depend on it, so that comes first.
    std::ranges::sort(features, std::greater());
  } else if (triple.isRISCV() && triple.isOSLinux()) {
    features = {"+m", "+a", "+f", "+d", "+c"};
  }
  return features;
}

std::vector<std::string> RequestedFeatures(const TargetSpec& spec,
                                           const llvm::MCSubtargetInfo& known) {
  std::vector<std::string> features;
  std::istringstream names(spec.Option("features", ""));
  for (std::string name; std::getline(names, name, '+');) {
    if (name.empty()) continue;
    if (std::ranges::none_of(known.getAllProcessorFeatures(),
                             [&](const auto& f) { return name == f.Key; })) {
      throw Error(
          fmt::format("LLVM knows no feature '{}' of {}", name, known.getTargetTriple().str()));
    }
    features.push_back("+" + name);
  }
  return features;
}

std::set<std::string> EnabledFeatures(const llvm::MCSubtargetInfo& subtarget) {
  std::set<std::string> names;
  for (const auto& feature : subtarget.getAllProcessorFeatures()) {
    if (subtarget.hasFeature(feature.Value)) names.insert(feature.Key);
  }
  return names;
}

void Describe(const llvm::Triple& triple, const std::set<std::string>& has, Machine& machine) {
  CpuTraits& traits = machine.traits;
  if (triple.isX86()) {
    if (triple.isArch64Bit() && !has.contains("64bit")) {
      throw Error(fmt::format("the processor '{}' runs no 64-bit code", machine.cpu));
    }
    if (has.contains("avx")) traits.vector_bytes = 32;
    if (has.contains("avx512bw")) traits = {.vector_bytes = 64, .vector_registers = 32};
    traits.has_fma = has.contains("fma");
    traits.has_rounding = has.contains("sse4.1");
    machine.converts_f16 = has.contains("f16c");
  } else if (triple.isAArch64()) {
    traits = {.vector_registers = 32, .has_fma = true, .has_rounding = true};
    machine.converts_f16 = true;
  } else if (triple.isRISCV()) {
    traits = {.vector_bytes = has.contains("v") ? 16 : 0,
              .vector_registers = 32,
              .has_fma = has.contains("d")};
    machine.abi =
        std::string(triple.isArch64Bit() ? "lp64" : "ilp32") + (has.contains("d") ? "d" : "");
  } else if (triple.isARM() || triple.isThumb()) {
    // 32-bit NEON flushes denormals.
    traits.vector_bytes = 0;
  }
}

Machine MachineFor(const TargetSpec& spec) {
  InitializeLlvm();
  Machine machine;
  const llvm::Triple host(llvm::sys::getProcessTriple());
  machine.triple = llvm::Triple::normalize(spec.Option("triple", host.str()));
  const llvm::Triple triple(machine.triple);
  machine.architecture = triple.getArchName();
  std::string ignored;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(machine.triple, ignored);
  if (target == nullptr || triple.isNVPTX() || triple.isAMDGPU() || triple.isBPF() ||
      triple.isArch16Bit() || !triple.isLittleEndian()) {
    throw Error(
        fmt::format("'{}' is not the triple of a little-endian CPU of 32 or 64 bits that LLVM "
                    "knows, such as aarch64-linux-gnu",
                    spec.Option("triple", "")));
  }

  const std::string baseline = BaselineCpu(triple);
  const bool is_native = PlatformOf(triple) == PlatformOf(host);
  machine.cpu = spec.Option("cpu", spec.options.contains("triple") ? "generic" : "host");
  const bool is_host = machine.cpu == "host";
  if (is_host && !is_native) throw Error("cpu=host needs this machine's triple, " + host.str());
  if (is_host) machine.cpu = llvm::sys::getHostCPUName();
  if (machine.cpu == "generic") machine.cpu = baseline;
  const Subtarget known(target->createMCSubtargetInfo(machine.triple, "", ""));
  if (!known->isCPUStringValid(machine.cpu)) {
    throw Error(
        fmt::format("LLVM knows no processor '{}' for {}; `llc -mtriple={} -mcpu=help` lists them",
                    machine.cpu, machine.triple, machine.triple));
  }

  std::vector<std::string> features = ImpliedFeatures(triple, is_host);
  for (std::string& feature : RequestedFeatures(spec, *known))
    features.push_back(std::move(feature));
  machine.feature_string = fmt::format("{}", fmt::join(features, ","));
  const Subtarget subtarget(
      target->createMCSubtargetInfo(machine.triple, machine.cpu, machine.feature_string));
  const std::set<std::string> enabled = EnabledFeatures(*subtarget);
  Describe(triple, enabled, machine);

  machine.required_features = {PlatformOf(triple)};
  for (const std::string& feature : enabled) {
    if (IsKernelFeature(machine.architecture, feature)) machine.required_features.insert(feature);
  }
  return machine;
}

}  // namespace

void InitializeLlvm() {
  [[maybe_unused]] static const bool kDone = [] {
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
    return true;
  }();
}

}  // namespace codegen

void codegen_llvm_describe(const codegen::TargetSpec& spec, codegen::Machine& machine) {
  machine = codegen::MachineFor(spec);
}
