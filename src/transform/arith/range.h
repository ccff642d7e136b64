#pragma once

// Interval arithmetic in which the extreme values of int64_t stand for infinity.

#include <algorithm>
#include <cstdint>

#include "codegen/support/data_type.h"

namespace codegen::arith {

inline constexpr int64_t kInfinity = INT64_MAX;

constexpr bool IsFinite(int64_t value) { return value > -kInfinity && value < kInfinity; }

// These three need a divisor that is not 0, and a quotient that fits.
constexpr int64_t FloorDiv(int64_t a, int64_t b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}
constexpr int64_t FloorMod(int64_t a, int64_t b) {
  return a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
}
constexpr int64_t CeilDiv(int64_t a, int64_t b) { return FloorDiv(a, b) + (a % b != 0 ? 1 : 0); }

// Inclusive. `min` is never +infinity and `max` never -infinity. It is empty only in dead code.
struct Range {
  int64_t min = -kInfinity;
  int64_t max = kInfinity;

  // Widens bounds that do not fit.
  static Range Between(__int128_t low, __int128_t high);
  static Range Point(int64_t value) { return Between(value, value); }
  static Range Of(DataType type);

  bool is_point() const { return min == max; }
  bool is_finite() const { return IsFinite(min) && IsFinite(max); }
  Range operator-() const { return {-max, -min}; }
};

Range operator+(Range a, Range b);
Range operator*(Range a, Range b);
// Floor division and modulo, with 0 for a divisor of 0.
Range operator/(Range a, Range b);
Range operator%(Range a, Range b);

inline Range Union(Range a, Range b) { return {std::min(a.min, b.min), std::max(a.max, b.max)}; }
inline Range Intersection(Range a, Range b) {
  return {std::max(a.min, b.min), std::min(a.max, b.max)};
}

// Whether `type` holds every value in `range`.
bool Fits(Range range, DataType type);

}  // namespace codegen::arith
