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

// Of the library that is loaded: "19.1.7".
std::string LlvmVersion();

// Makes LLVM's code generators available. Any thread may call it, and again.
void InitializeLlvm();

}  // namespace codegen
