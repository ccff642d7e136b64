#pragma once

#include <string>

#include "codegen/llvm/machine.h"

namespace codegen {

// Optimizes LLVM IR, and gives the bytes of a relocatable object file.
std::string CompileToObject(const std::string& source, const Machine& machine);

}  // namespace codegen
