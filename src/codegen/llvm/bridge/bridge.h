#pragma once

// libcodegen_llvm is all that links LLVM. It is loaded when first needed, since LLVM takes more
// memory than the rest of a process that runs a model from the cache.

#include <string>

#include "codegen/llvm/machine.h"

// Both throw Error.
extern "C" {
void codegen_llvm_describe(const codegen::TargetSpec& spec, codegen::Machine& machine);
void codegen_llvm_compile(const std::string& source, const codegen::Machine& machine,
                          std::string& object);
}

namespace codegen {

// Makes LLVM's code generators available. Any thread may call it, and again.
void InitializeLlvm();

}  // namespace codegen
