#pragma once

#include <set>
#include <string>

#include "codegen/cpu/cpu_target.h"

namespace codegen {

// The processor that the options `triple`, `cpu` and `features` name.
struct Machine {
  std::string triple;
  // The triple's first part: "x86_64".
  std::string architecture;
  std::string cpu;
  // As LLVM takes them: "+v,-sve".
  std::string feature_string;
  std::string abi;
  CpuTraits traits;
  bool converts_f16 = false;
  // What the code needs of the processor that runs it.
  std::set<std::string> required_features;

  // Throws Error if LLVM knows no such triple, processor or feature.
  static Machine For(const TargetSpec& spec);
};

// Changes when LLVM is replaced. It does not load it.
const std::string& LlvmIdentity();

// Optimizes LLVM IR, and gives the bytes of a relocatable object file.
std::string CompileToObject(const std::string& source, const Machine& machine);

}  // namespace codegen
