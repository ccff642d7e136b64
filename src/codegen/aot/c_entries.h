#pragma once

#include <string>

#include "codegen/aot/entry.h"

namespace codegen {

// The entry points in C, after the routines that they call. The kernels must be declared before.
std::string PrintCEntries(const AotModule& module, const Target& target);

// Whether a name is that of an entry point or a kernel.
bool IsGlobalName(const AotModule& module, std::string_view name);

}  // namespace codegen
