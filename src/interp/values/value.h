#pragma once

// One lane of a value: what the interpreter computes, and the range of what a target may compute.

#include <bit>
#include <cmath>
#include <cstdint>

#include "codegen/support/data_type.h"
#include "interp/values/number_format.h"

namespace codegen::interp {

using Int128 = __int128;

// What a target may have in place of a value's bits. Without flags, nothing else.
struct Spread {
  // `low` and `high` hold: an integer's bits, or those of a double.
  static constexpr uint8_t kRange = 1;
  static constexpr uint8_t kMayBeNan = 2;
  // A product, which an addition may take before it is rounded.
  static constexpr uint8_t kFusable = 4;

  uint64_t low = 0;
  uint64_t high = 0;
  uint8_t flags = 0;
};

struct Value {
  // As Wrap gives them. A float has its own bit pattern.
  uint64_t bits = 0;
  // The bits that come from memory that was never written, and the instruction that loaded them.
  uint64_t poison = 0;
  int32_t origin = 0;
  Spread spread = {};

  bool is_uncertain() const { return (spread.flags & Spread::kRange) != 0; }
  bool is_fusable() const { return (spread.flags & Spread::kFusable) != 0; }
  int64_t index() const { return static_cast<int64_t>(bits); }

  void Set(uint64_t new_bits) {
    bits = new_bits;
    poison = 0;
    spread.flags = 0;
  }
};

// Orders -0 before +0.
inline bool Precedes(double a, double b) {
  return a < b || (a == b && std::signbit(a) && !std::signbit(b));
}

// Empty by default.
struct FloatRange {
  double low = kInfinity;
  double high = -kInfinity;
  bool nan = false;

  static FloatRange Of(double x) {
    return std::isnan(x) ? FloatRange{.nan = true} : FloatRange{x, x};
  }
  static FloatRange Anything() { return {-kInfinity, kInfinity, true}; }

  bool has_numbers() const { return low <= high; }
  bool is_one_number() const { return low == high && !Precedes(low, high); }
  bool is_finite() const { return low > -kInfinity && high < kInfinity; }
  bool has_zero() const { return low <= 0 && high >= 0; }
  bool Contains(double x) const {
    return std::isnan(x) ? nan : !Precedes(x, low) && !Precedes(high, x);
  }

  void Include(double x) {
    nan |= std::isnan(x);
    if (Precedes(x, low)) low = x;
    if (Precedes(high, x)) high = x;
  }
  void Include(const FloatRange& other) {
    nan |= other.nan;
    if (Precedes(other.low, low)) low = other.low;
    if (Precedes(high, other.high)) high = other.high;
  }
  void AllowEitherZero() {
    if (has_zero()) Include(FloatRange{-0.0, 0.0});
  }
};

struct IntRange {
  Int128 low;
  Int128 high;

  static IntRange OfType(DataType type) {
    if (type.is_bool()) return {0, 1};
    const Int128 count = Int128{1} << type.bits;
    return type.is_signed() ? IntRange{-count / 2, count / 2 - 1} : IntRange{0, count - 1};
  }
  Int128 count() const { return high - low + 1; }
  void Include(Int128 x) {
    if (x < low) low = x;
    if (x > high) high = x;
  }
};

inline Int128 IntegerOf(uint64_t bits, DataType type) {
  return type.is_signed() ? Int128{static_cast<int64_t>(bits)} : Int128{bits};
}

inline FloatRange FloatRangeOf(const Value& value, DataType type) {
  if (!value.is_uncertain()) return FloatRange::Of(Decode(value.bits, type));
  return {std::bit_cast<double>(value.spread.low), std::bit_cast<double>(value.spread.high),
          (value.spread.flags & Spread::kMayBeNan) != 0};
}

inline IntRange IntRangeOf(const Value& value, DataType type) {
  if (!value.is_uncertain()) return {IntegerOf(value.bits, type), IntegerOf(value.bits, type)};
  return {IntegerOf(value.spread.low, type), IntegerOf(value.spread.high, type)};
}

// These two add the value's own bits to the range. Integers beyond the type wrap.
void SetRange(Value& value, DataType type, FloatRange range);
void SetRange(Value& value, DataType type, IntRange range);
void AllowAnything(Value& value, DataType type);

// Lets a target have `other` in place of `value`, unless that is poison.
void AllowAlso(Value& value, DataType type, const Value& other);

}  // namespace codegen::interp
