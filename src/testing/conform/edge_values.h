#pragma once

#include <cstdint>
#include <vector>

#include "codegen/runtime/tensor.h"

namespace codegen::conform {

// The values at which operations on `type` change their behaviour, as bits: a float's pattern, or
// an integer extended to 64.
std::vector<uint64_t> EdgeValues(DataType type);

Scalar ScalarOf(uint64_t bits, DataType type);

}  // namespace codegen::conform
