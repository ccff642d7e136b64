#include "interp/values/number_format.h"

namespace codegen::interp {

double RoundTo16Bits(double x, DataType type) {
  const FloatFormat format = FormatOf(type);
  if (std::isnan(x)) return x;
  if (std::fabs(x) > 2 * format.max) return std::copysign(kInfinity, x);
  // Adding a number whose last bit is the type's makes the processor round at that bit.
  const double shift = format.Ulp(x) * 0x1p52;
  const double rounded = (std::fabs(x) + shift) - shift;
  return std::copysign(rounded > format.max ? kInfinity : rounded, x);
}

double Decode16Bits(uint64_t bits, DataType type) {
  if (type.code == TypeCode::kBFloat) return Decode(bits << 16, kF32);
  const auto exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  double magnitude =
      exponent == 0 ? fraction * 0x1p-24 : (1024 + fraction) * PowerOfTwo(exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? kInfinity : kNaN;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

uint64_t Encode16Bits(double x, DataType type) {
  if (type.code == TypeCode::kBFloat) return Encode(x, kF32) >> 16;
  const uint64_t sign = std::signbit(x) ? 0x8000 : 0;
  if (std::isnan(x)) return sign | 0x7e00;
  if (std::isinf(x)) return sign | 0x7c00;
  if (std::fabs(x) < 0x1p-14) return sign | static_cast<uint64_t>(std::fabs(x) * 0x1p24);
  return sign | static_cast<uint64_t>(ExponentOf(x) + 15) << 10 |
         (std::bit_cast<uint64_t>(x) >> 42 & 1023);
}

}  // namespace codegen::interp
