#include <algorithm>
#include <cmath>

#include "interp/values/float_ranges.h"
#include "interp/values/operations.h"

namespace codegen::interp {
namespace {

bool IsTest(Op op) { return IsComparison(op) || op == Op::kIsNan || op == Op::kIsInf; }
bool IsExtreme(Op op) { return op >= Op::kMin && op <= Op::kFmax; }

// Changes the sign bit alone, as targets do even to a NaN.
uint64_t ChangeSign(Op op, DataType type, uint64_t a, uint64_t b) {
  const uint64_t sign = uint64_t{1} << (type.bits - 1);
  if (op == Op::kNeg) return a ^ sign;
  return (a & ~sign) | (op == Op::kCopySign ? b & sign : 0);
}

// The real numbers that a fused multiply-add may see in place of a rounded product.
FloatRange BeforeRounding(FloatRange product, DataType type) {
  if (!product.has_numbers()) return product;
  const double max = FormatOf(type).max;
  product = {std::min(product.low, max), std::max(product.high, -max), product.nan};
  return Widen(product, 0.5, type);
}

bool IsSmallInteger(const FloatRange& range, DataType type) {
  return range.low == range.high && range.low == std::trunc(range.low) &&
         std::fabs(range.low) * FormatOf(type).roundoff() < 0.5;
}

FloatRange SumRange(Op op, DataType type, bool exact, const Value& a, const Value& b,
                    Freedom& freedom) {
  FloatRange x = OperandRange(a, type, freedom);
  FloatRange y = OperandRange(b, type, freedom);
  if (freedom.reordered && !(IsSmallInteger(x, type) && IsSmallInteger(y, type))) {
    x = Widen(x, 1, type);
    y = Widen(y, 1, type);
  }
  if (!exact && a.is_fusable()) x = BeforeRounding(x, type);
  if (!exact && b.is_fusable()) y = BeforeRounding(y, type);
  FloatRange sum = RangeOfOp(op, type, x, y);
  if (exact || (!a.is_fusable() && !b.is_fusable())) return sum;
  // A product that underflows keeps its sign when it is fused.
  sum.AllowEitherZero();
  // A product can lie halfway between two floats, and then a term too small to show in a double
  // decides which way it is rounded.
  constexpr double kUlpsOfADouble = 1;
  return type.bits < 64 ? Widen(sum, kUlpsOfADouble, kF64) : sum;
}

// A comparison that flushes takes two denormals for equal, so `min` may hand on either one.
void AllowEitherDenormal(FloatRange& range, const FloatRange& a, const FloatRange& b,
                         Freedom& freedom) {
  constexpr double kMinNormal = 0x1p-126;
  for (const double end : {a.low, a.high, b.low, b.high}) {
    const double tiny = std::clamp(end, -kMinNormal, kMinNormal);
    freedom.flushing_mattered |= !range.Contains(tiny);
    range.Include(tiny);
  }
}

FloatRange ResultRange(Op op, DataType type, bool exact, const Value& a, const Value& b,
                       Freedom& freedom) {
  if (op == Op::kAdd || op == Op::kSub) return SumRange(op, type, exact, a, b, freedom);
  const FloatRange x = OperandRange(a, type, freedom);
  const FloatRange y = OperandRange(b, type, freedom);
  const bool is_square = op == Op::kMul && &a == &b;
  FloatRange range =
      is_square ? RangeOfOp(op, type, Magnitudes(x), Magnitudes(x)) : RangeOfOp(op, type, x, y);
  const bool may_tie_at_zero = IsExtreme(op) && x.has_zero() && y.has_zero();
  if (op == Op::kMod || may_tie_at_zero) range.AllowEitherZero();
  if (may_tie_at_zero && freedom.flushes_denormals && type.bits < 64) {
    AllowEitherDenormal(range, x, y, freedom);
  }
  if (op == Op::kMul && freedom.reordered && !IsSmallInteger(range, type)) {
    return Widen(range, 1, type);
  }
  const double ulps = InfoOf(op).max_ulps;
  if (ulps <= 0.5 || exact) return range;
  FloatRange wide = Widen(range, ulps, ComputeType(type));
  // At the least denormals, either zero is within the bound of a function such as log1p.
  const bool is_denormal = Magnitudes(x).high < FormatOf(ComputeType(type)).min_normal();
  if (op != Op::kDiv && is_denormal && !range.has_zero()) wide.AllowEitherZero();
  return wide;
}

bool IsExactProduct(DataType type, double a, double b, double product) {
  if (!std::isfinite(a) || !std::isfinite(b) || a == 0 || b == 0) return true;
  if (type.bits < 64) return a * b == product;
  return std::fabs(product) > 0x1p-900 && std::fma(a, b, -product) == 0;
}

// Whether a target may hand the result to an addition without rounding it.
bool IsFusable(Op op, DataType type, bool exact, const Value& a, const Value& b,
               const Value& result) {
  if (exact) return false;
  if (op == Op::kDiv) return std::isfinite(Decode(a.bits, type)) && Decode(b.bits, type) != 0;
  const bool inherits = a.is_fusable() || b.is_fusable();
  if (op == Op::kMul) {
    return inherits || a.is_uncertain() || b.is_uncertain() ||
           !IsExactProduct(type, Decode(a.bits, type), Decode(b.bits, type),
                           Decode(result.bits, type));
  }
  // What hands an operand on, but for its sign, may be optimized away.
  const uint64_t magnitude = ChangeSign(Op::kAbs, type, result.bits, 0);
  const auto is_handed_on = [&](const Value& operand) {
    return operand.is_fusable() && ChangeSign(Op::kAbs, type, operand.bits, 0) == magnitude;
  };
  return is_handed_on(a) || is_handed_on(b);
}

// Whether the commonest operations need no interval arithmetic.
bool IsPlain(Op op, const Value& a, const Value& b, double x, double y, double real,
             const Freedom& freedom) {
  const auto is_tiny = [](double v) { return v != 0 && std::fabs(v) < 0x1p-126; };
  if (a.is_uncertain() || b.is_uncertain() || freedom.reordered) return false;
  if (is_tiny(x) || is_tiny(y) || is_tiny(real)) return false;
  if (op == Op::kAdd || op == Op::kSub) return !a.is_fusable() && !b.is_fusable();
  return op == Op::kMul || IsTest(op) || (IsExtreme(op) && x != y);
}

}  // namespace

void FloatOp(Op op, DataType type, bool exact, const Value& a, const Value& b, Freedom& freedom,
             Value& result) {
  const double x = Decode(a.bits, type);
  const double y = Decode(b.bits, type);
  const double real = Evaluate(op, type, x, y);
  if (IsTest(op)) {
    result.Set(real != 0 ? 1 : 0);
  } else if (op == Op::kNeg || op == Op::kAbs || op == Op::kCopySign) {
    result.Set(ChangeSign(op, type, a.bits, b.bits));
  } else {
    result.Set(Encode(RoundResult(real, type), type));
  }
  if ((a.poison | b.poison) != 0) [[unlikely]] {
    return InheritPoison(result, IsTest(op) ? kBool : type, a.poison != 0 ? a : b);
  }
  if (!freedom.tracked) return;
  const bool is_plain = IsPlain(op, a, b, x, y, real, freedom);
  if (IsTest(op)) {
    if (is_plain) return;
    return SetRange(
        result, kBool,
        RangeOfTest(op, OperandRange(a, type, freedom), OperandRange(b, type, freedom)));
  }
  if (!is_plain) {
    SetRange(result, type,
             RoundedRange(ResultRange(op, type, exact, a, b, freedom), type, freedom));
  }
  if (IsFusable(op, type, exact, a, b, result)) result.spread.flags |= Spread::kFusable;
}

void FusedMultiplyAdd(DataType type, bool exact, const Value& a, const Value& b, const Value& c,
                      Freedom& freedom, Value& result) {
  const double x = Decode(a.bits, type);
  const double y = Decode(b.bits, type);
  const double z = Decode(c.bits, type);
  const double fused = type.bits == 64 ? std::fma(x, y, z)
                                       : std::fma(static_cast<float>(x), static_cast<float>(y),
                                                  static_cast<float>(z));
  result.Set(Encode(Round(fused, type), type));
  for (const Value* operand : {&a, &b, &c}) InheritPoison(result, type, *operand);
  if (!freedom.tracked || result.poison != 0) return;

  const auto is_settled = [&](const Value& v) {
    return !v.is_uncertain() &&
           !Precedes(OperandRange(v, type, freedom).low, OperandRange(v, type, freedom).high);
  };
  if (exact && !freedom.reordered && is_settled(a) && is_settled(b) && is_settled(c)) {
    return SetRange(result, type, RoundedRange(FloatRange::Of(fused), type, freedom));
  }
  Value product;
  Value sum;
  FloatOp(Op::kMul, type, false, a, b, freedom, product);
  FloatOp(Op::kAdd, type, false, product, c, freedom, sum);
  SetRange(result, type, FloatRangeOf(sum, type));
}

}  // namespace codegen::interp
