#pragma once

#include <cstdint>

#include "support/float_bits.h"

namespace codegen {

// The float of `type` nearest to a 64-bit integer, which is in two's complement if `negative`.
inline uint64_t IntegerToFloatBits(uint64_t bits, bool negative, DataType type) {
  uint64_t magnitude = negative ? 0 - bits : bits;
  // A narrower float is reached through a double. Folding the bits that the double would round
  // into one sticky bit keeps that from being a second rounding.
  constexpr uint64_t kLowBits = (uint64_t{1} << 11) - 1;
  if (type != kF64 && magnitude >> 53 != 0 && (magnitude & kLowBits) != 0) {
    magnitude = (magnitude & ~kLowBits) | (kLowBits + 1);
  }
  const auto value = static_cast<double>(magnitude);
  return FloatToBits(negative ? -value : value, type);
}

}  // namespace codegen
