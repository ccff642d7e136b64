#pragma once

// Interval arithmetic on doubles: what an operation can give as its operands vary over ranges.

#include "codegen/ir/op.h"
#include "interp/values/operations.h"

namespace codegen::interp {

// The value of an operation with one or two operands, as exactly as a double holds it. Tests give
// 0 or 1.
double Evaluate(Op op, DataType type, double a, double b);

// All that Evaluate gives for operands in these ranges.
FloatRange RangeOfOp(Op op, DataType type, const FloatRange& a, const FloatRange& b);
IntRange RangeOfTest(Op op, const FloatRange& a, const FloatRange& b);
FloatRange Magnitudes(const FloatRange& range);

// Moves each end outwards by `ulps` units in the last place, but not past zero. Zeros and
// infinities stay.
FloatRange Widen(FloatRange range, double ulps, DataType type);

// Adds the zeros to which a target may flush the range's denormals.
inline FloatRange Flush(FloatRange range, DataType type, Freedom& freedom) {
  if (!freedom.flushes_denormals || type.bits == 64) return range;
  constexpr double kMinNormal = 0x1p-126;
  const bool low_flushes = range.low > 0 && range.low < kMinNormal;
  const bool high_flushes = range.high < 0 && range.high > -kMinNormal;
  if (low_flushes) range.low = 0.0;
  if (high_flushes) range.high = -0.0;
  freedom.flushing_mattered |= low_flushes || high_flushes;
  return range;
}

// The range that an operation sees of its operand.
inline FloatRange OperandRange(const Value& value, DataType type, Freedom& freedom) {
  return Flush(FloatRangeOf(value, type), type, freedom);
}

// The values of the type that an operation gives for these real results.
inline FloatRange RoundedRange(FloatRange range, DataType type, Freedom& freedom) {
  range = Flush(range, type, freedom);
  return {RoundResult(range.low, type), RoundResult(range.high, type), range.nan};
}

}  // namespace codegen::interp
