#pragma once

// How numbers of each type are held and rounded. The interpreter is the specification, so it does
// not borrow these from the code that it checks.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "codegen/support/data_type.h"

namespace codegen::interp {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// For exponents of normal doubles.
constexpr double PowerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}
constexpr int ExponentOf(double x) {
  return static_cast<int>(std::bit_cast<uint64_t>(x) >> 52 & 0x7ff) - 1023;
}

struct FloatFormat {
  int precision;
  int min_exponent;
  double max;

  double min_normal() const { return PowerOfTwo(min_exponent); }
  // The largest relative error of one rounding.
  double roundoff() const { return PowerOfTwo(-precision); }
  double Ulp(double x) const {
    return PowerOfTwo(std::max(ExponentOf(x), min_exponent)) * PowerOfTwo(1 - precision);
  }
};

constexpr FloatFormat FormatOf(DataType type) {
  if (type.bits == 32) return {24, -126, 0x1.fffffep127};
  if (type.bits == 64) return {53, -1022, std::numeric_limits<double>::max()};
  return type.code == TypeCode::kBFloat ? FloatFormat{8, -126, 0x1.fep127}
                                        : FloatFormat{11, -14, 65504};
}

// The type in which operations on a float type are carried out.
constexpr DataType ComputeType(DataType type) { return type.bits == 64 ? kF64 : kF32; }

double RoundTo16Bits(double x, DataType type);
double Decode16Bits(uint64_t bits, DataType type);
uint64_t Encode16Bits(double x, DataType type);

// To nearest, ties to even.
inline double Round(double x, DataType type) {
  if (type.bits == 32) return static_cast<float>(x);
  return type.bits == 64 ? x : RoundTo16Bits(x, type);
}

// As an operation rounds its result: to the type that it computes in, and then to its own.
inline double RoundResult(double x, DataType type) {
  return Round(type.bits == 16 ? static_cast<float>(x) : x, type);
}

inline double Decode(uint64_t bits, DataType type) {
  if (type.bits == 32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return type.bits == 64 ? std::bit_cast<double>(bits) : Decode16Bits(bits, type);
}

// `x` is a value of the type already.
inline uint64_t Encode(double x, DataType type) {
  if (type.bits == 32) return std::bit_cast<uint32_t>(static_cast<float>(x));
  return type.bits == 64 ? std::bit_cast<uint64_t>(x) : Encode16Bits(x, type);
}

// The type's own bits, with the sign extended if it is a signed integer.
constexpr uint64_t Wrap(uint64_t bits, DataType type) {
  if (type.is_bool()) return bits & 1;
  const int spare = 64 - type.bits;
  bits <<= spare;
  return type.is_signed() ? static_cast<uint64_t>(static_cast<int64_t>(bits) >> spare)
                          : bits >> spare;
}

}  // namespace codegen::interp
