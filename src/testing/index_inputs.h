#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "codegen/ir/nodes.h"
#include "interp/signature.h"

namespace codegen {

// The parameters whose values reach an index or a loop's bound, each with a limit to stay below.
std::map<std::string, int64_t> FindIndexInputs(const LoweredFunc& func,
                                               const interp::ScalarValues& sizes);

}  // namespace codegen
