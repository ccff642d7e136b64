#include "support/float_bits.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace codegen {
namespace {

// The layout of a 16-bit float.
struct Format {
  int fraction_bits;
  int bias;

  explicit Format(DataType type)
      : fraction_bits(type.code == TypeCode::kBFloat ? 7 : 10),
        bias(type.code == TypeCode::kBFloat ? 127 : 15) {}
  uint64_t infinity() const { return static_cast<uint64_t>(2 * bias + 1) << fraction_bits; }
};

constexpr uint64_t kSign16 = 0x8000;

}  // namespace

uint64_t FloatToBits(double value, DataType type) {
  if (type.bits == 64) return std::bit_cast<uint64_t>(value);
  if (type.bits == 32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  const Format format(type);
  const uint64_t sign = std::signbit(value) ? kSign16 : 0;
  if (std::isnan(value)) return sign | format.infinity() | (1U << (format.fraction_bits - 1));
  if (std::isinf(value)) return sign | format.infinity();
  if (value == 0) return sign;
  const int exponent = std::max(std::ilogb(value), 1 - format.bias);
  const auto significand = static_cast<uint64_t>(
      std::nearbyint(std::ldexp(std::fabs(value), format.fraction_bits - exponent)));
  // The significand's leading one, and any carry out of it, add to the exponent field.
  const auto field = static_cast<uint64_t>(exponent + format.bias - 1);
  return sign | std::min((field << format.fraction_bits) + significand, format.infinity());
}

double FloatFromBits(uint64_t bits, DataType type) {
  if (type.bits == 64) return std::bit_cast<double>(bits);
  if (type.bits == 32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  const Format format(type);
  const uint64_t magnitude = bits & (kSign16 - 1);
  double value = std::numeric_limits<double>::quiet_NaN();
  if (magnitude == format.infinity()) {
    value = std::numeric_limits<double>::infinity();
  } else if (magnitude < format.infinity()) {
    const int field = std::max(static_cast<int>(magnitude >> format.fraction_bits), 1);
    const uint64_t significand =
        magnitude - (static_cast<uint64_t>(field - 1) << format.fraction_bits);
    value =
        std::ldexp(static_cast<double>(significand), field - format.bias - format.fraction_bits);
  }
  return (bits & kSign16) != 0 ? -value : value;
}

int64_t WrapToType(int64_t value, DataType type) {
  if (type.is_bool()) return value != 0 ? 1 : 0;
  const int unused = 64 - type.bits;
  const uint64_t raised = static_cast<uint64_t>(value) << unused;
  return type.is_signed() ? static_cast<int64_t>(raised) >> unused
                          : static_cast<int64_t>(raised >> unused);
}

}  // namespace codegen
