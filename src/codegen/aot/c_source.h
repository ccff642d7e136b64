#pragma once

#include <string>
#include <string_view>

#include "codegen/aot/entry.h"

namespace codegen {

// One C99 file that defines what `header` declares.
std::string PrintCSource(const AotModule& module, const Target& target, std::string_view header);

}  // namespace codegen
