#pragma once

#include <string>

#include "codegen/aot/entry.h"

namespace codegen {

// A relocatable object that exports the entry points.
std::string CompileAotObject(const AotModule& module, const Target& target);

}  // namespace codegen
