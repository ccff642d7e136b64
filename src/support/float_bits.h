#pragma once

#include <cstdint>

#include "codegen/support/data_type.h"

namespace codegen {

// The bit pattern of the value of `type` nearest to `value`, ties to even.
uint64_t FloatToBits(double value, DataType type);
double FloatFromBits(uint64_t bits, DataType type);

inline double RoundToType(double value, DataType type) {
  return FloatFromBits(FloatToBits(value, type), type);
}

// `value` wrapped to an integer type's width: sign-extended if it is signed, else zero-extended.
int64_t WrapToType(int64_t value, DataType type);

}  // namespace codegen
