#pragma once

// Arguments that cover the whole domain of a float function, and crowd where it is hard.

#include <array>
#include <cstdint>
#include <vector>

#include "codegen/ir/op.h"

namespace codegen {

// One column for each operand, of which `op` may use fewer. T is float or double.
template <typename T>
std::array<std::vector<T>, 3> MakePoints(Op op, int64_t count);

}  // namespace codegen
