#include "interp/values/float_ranges.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "codegen/support/error.h"

namespace codegen::interp {
namespace {

template <typename T>
T MathFunction(Op op, T a, T b) {
  // clang-format off
  switch (op) {
    case Op::kRsqrt: return 1 / std::sqrt(a);
    case Op::kExp: return std::exp(a);
    case Op::kExp2: return std::exp2(a);
    case Op::kExpm1: return std::expm1(a);
    case Op::kLog: return std::log(a);
    case Op::kLog2: return std::log2(a);
    case Op::kLog1p: return std::log1p(a);
    case Op::kPow:
      // glibc's x87 powl loses the sign of the exponent -2^63 if the base is 0 or infinite.
      if (b != 0 && (a == 0 || std::isinf(a))) return std::pow(static_cast<double>(a), static_cast<double>(b));
      return a == 1 || b == 0 ? 1 : std::pow(a, b);
    case Op::kSin: return std::sin(a);
    case Op::kCos: return std::cos(a);
    case Op::kTan: return std::tan(a);
    case Op::kAsin: return std::asin(a);
    case Op::kAcos: return std::acos(a);
    case Op::kAtan: return std::atan(a);
    case Op::kAtan2: return std::atan2(a, b);
    case Op::kSinh: return std::sinh(a);
    case Op::kCosh: return std::cosh(a);
    case Op::kTanh: return std::tanh(a);
    case Op::kAsinh: return std::asinh(a);
    case Op::kAcosh: return std::acosh(a);
    case Op::kAtanh: return std::atanh(a);
    case Op::kErf: return std::erf(a);
    case Op::kErfc: return std::erfc(a);
    default: throw InternalError("not an operation on floats");
  }
  // clang-format on
}

double FlooredRemainder(double a, double b) {
  const double remainder = std::fmod(a, b);
  if (remainder == 0) return std::copysign(0.0, b);
  return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

double Extreme(Op op, double a, double b) {
  if (std::isnan(a) || std::isnan(b)) {
    if (op == Op::kMin || op == Op::kMax) return kNaN;
    return std::isnan(a) ? b : a;
  }
  return Precedes(a, b) == (op == Op::kMin || op == Op::kFmin) ? a : b;
}

// A range's ends, its NaN, and the places inside it where a function may jump or turn.
class Probes {
 public:
  explicit Probes(const FloatRange& range) {
    constexpr double kHuge = std::numeric_limits<double>::max();
    constexpr double kTiny = 0x1p-1000;
    if (range.nan) points_[count_++] = kNaN;
    if (!range.has_numbers()) return;
    points_[count_++] = range.low;
    if (range.is_one_number()) return;
    points_[count_++] = range.high;
    if (range.is_finite() && !range.has_zero()) return;
    for (const double x : {-kHuge, -kTiny, -0.0, 0.0, kTiny, kHuge}) {
      if (range.Contains(x)) points_[count_++] = x;
    }
  }

  const double* begin() const { return points_.data(); }
  const double* end() const { return points_.data() + count_; }

 private:
  std::array<double, 9> points_;
  int count_ = 0;
};

// For operations that are monotonic in each operand on either side of zero.
FloatRange RangeAtProbes(Op op, DataType type, const FloatRange& a, const FloatRange& b) {
  FloatRange range;
  const Probes second(b);
  for (const double x : Probes(a)) {
    for (const double y : second) range.Include(Evaluate(op, type, x, y));
  }
  return range;
}

// A function that is monotonic where it is defined.
FloatRange MonotonicRange(Op op, DataType type, const FloatRange& a, double from = -kInfinity,
                          double to = kInfinity) {
  FloatRange range{.nan = a.nan || a.low < from || a.high > to};
  if (a.high < from || a.low > to) return range;
  range.Include(Evaluate(op, type, a.low < from ? from : a.low, 0));
  range.Include(Evaluate(op, type, a.high > to ? to : a.high, 0));
  return range;
}

FloatRange PeriodicRange(Op op, DataType type, const FloatRange& a) {
  const double peak = op == Op::kTan ? kInfinity : 1;
  if (!(a.high - a.low < 3)) return {-peak, peak, a.nan || !a.is_finite()};
  FloatRange range = MonotonicRange(op, type, a);
  // The range is shorter than pi, so it holds one turning point or pole at most.
  const auto slope = [&](double x) { return op == Op::kCos ? -std::sin(x) : std::cos(x); };
  const bool rises_at_first = slope(a.low) > 0;
  if (rises_at_first == (slope(a.high) > 0)) return range;
  if (op == Op::kTan) return {-peak, peak, a.nan};
  range.Include(rises_at_first ? 1.0 : -1.0);
  return range;
}

FloatRange RemainderRange(Op op, DataType type, const FloatRange& a, const FloatRange& b) {
  FloatRange range = RangeAtProbes(op, type, a, b);
  if (!a.has_numbers() || !b.has_numbers() || (a.is_one_number() && b.is_one_number())) {
    return range;
  }
  const double divisor = Magnitudes(b).high;
  const bool within_one_period = b.is_one_number() && !a.has_zero() &&
                                 a.high - a.low < divisor / 2 &&
                                 std::fmod(a.low, divisor) < std::fmod(a.high, divisor) &&
                                 std::fmod(a.low, divisor) * std::fmod(a.high, divisor) > 0;
  if (within_one_period) return range;
  const FloatRange& sign = op == Op::kMod ? b : a;
  range.Include(FloatRange{sign.low < 0 ? -divisor : -0.0, sign.high > 0 ? divisor : 0.0});
  return range;
}

FloatRange UnaryRange(Op op, DataType type, const FloatRange& a) {
  if (!a.has_numbers()) return a;
  if (a.is_one_number() && !a.nan) return FloatRange::Of(Evaluate(op, type, a.low, 0));
  switch (op) {
    case Op::kAbs:
    case Op::kCosh:
      return MonotonicRange(op, type, Magnitudes(a));
    case Op::kRsqrt:
      return RangeAtProbes(op, type, a, FloatRange::Of(0));
    case Op::kSqrt:
    case Op::kLog:
    case Op::kLog2:
      return MonotonicRange(op, type, a, -0.0);
    case Op::kLog1p:
      return MonotonicRange(op, type, a, -1);
    case Op::kAcosh:
      return MonotonicRange(op, type, a, 1);
    case Op::kAsin:
    case Op::kAcos:
    case Op::kAtanh:
      return MonotonicRange(op, type, a, -1, 1);
    case Op::kSin:
    case Op::kCos:
    case Op::kTan:
      return PeriodicRange(op, type, a);
    default:
      return MonotonicRange(op, type, a);
  }
}

// Whether two numbers, neither of them NaN, can pass a comparison.
bool CanHold(Op op, const FloatRange& a, const FloatRange& b) {
  if (!a.has_numbers() || !b.has_numbers()) return false;
  // clang-format off
  switch (op) {
    case Op::kLt: return a.low < b.high;
    case Op::kLe: return a.low <= b.high;
    case Op::kGt: return a.high > b.low;
    case Op::kGe: return a.high >= b.low;
    case Op::kEq: return a.low <= b.high && b.low <= a.high;
    default: return a.low != b.high || a.high != b.low;
  }
  // clang-format on
}

Op Opposite(Op comparison) {
  constexpr Op kOpposites[] = {Op::kNe, Op::kEq, Op::kGe, Op::kGt, Op::kLe, Op::kLt};
  return kOpposites[static_cast<int>(comparison) - static_cast<int>(Op::kEq)];
}

}  // namespace

double Evaluate(Op op, DataType type, double a, double b) {
  // clang-format off
  switch (op) {
    case Op::kAdd: return a + b;
    case Op::kSub: return a - b;
    case Op::kMul: return a * b;
    case Op::kDiv: return a / b;
    case Op::kMod: return FlooredRemainder(a, b);
    case Op::kFmod: return std::fmod(a, b);
    case Op::kNeg: return -a;
    case Op::kAbs: return std::fabs(a);
    case Op::kMin: case Op::kMax: case Op::kFmin: case Op::kFmax: return Extreme(op, a, b);
    case Op::kEq: return a == b ? 1 : 0;
    case Op::kNe: return a != b ? 1 : 0;
    case Op::kLt: return a < b ? 1 : 0;
    case Op::kLe: return a <= b ? 1 : 0;
    case Op::kGt: return a > b ? 1 : 0;
    case Op::kGe: return a >= b ? 1 : 0;
    case Op::kIsNan: return std::isnan(a) ? 1 : 0;
    case Op::kIsInf: return std::isinf(a) ? 1 : 0;
    case Op::kCopySign: return std::copysign(a, b);
    case Op::kFloor: return std::floor(a);
    case Op::kCeil: return std::ceil(a);
    case Op::kTrunc: return std::trunc(a);
    case Op::kRound: return std::nearbyint(a);
    case Op::kSqrt: return std::sqrt(a);
    default:
      return type.bits == 64 ? static_cast<double>(MathFunction<long double>(op, a, b))
                             : MathFunction(op, a, b);
  }
  // clang-format on
}

FloatRange RangeOfOp(Op op, DataType type, const FloatRange& a, const FloatRange& b) {
  if (InfoOf(op).operands == 1) return UnaryRange(op, type, a);
  if (op <= Op::kMul && a.is_finite() && b.is_finite() && !a.nan && !b.nan) {
    if (op == Op::kAdd) return {a.low + b.low, a.high + b.high};
    if (op == Op::kSub) return {a.low - b.high, a.high - b.low};
    FloatRange range = FloatRange::Of(a.low * b.low);
    for (const double x : {a.low * b.high, a.high * b.low, a.high * b.high}) range.Include(x);
    return range;
  }
  if (op == Op::kMod || op == Op::kFmod) return RemainderRange(op, type, a, b);
  // A negative base has powers only at the integers.
  if (op == Op::kPow && Precedes(a.low, 0.0) && b.low < b.high) return FloatRange::Anything();
  // The sign of a NaN is not specified.
  if (op == Op::kCopySign && b.nan) return RangeAtProbes(op, type, a, {-1, 1});
  return RangeAtProbes(op, type, a, b);
}

IntRange RangeOfTest(Op op, const FloatRange& a, const FloatRange& b) {
  bool can_pass = a.nan;
  bool can_fail = a.has_numbers();
  if (op == Op::kIsInf) {
    const FloatRange magnitudes = Magnitudes(a);
    can_pass = magnitudes.high == kInfinity;
    can_fail = a.nan || magnitudes.low < kInfinity;
  } else if (op != Op::kIsNan) {
    const bool unordered = a.nan || b.nan;
    can_pass = CanHold(op, a, b) || (unordered && op == Op::kNe);
    can_fail = CanHold(Opposite(op), a, b) || (unordered && op != Op::kNe);
  }
  return {can_fail ? 0 : 1, can_pass ? 1 : 0};
}

FloatRange Magnitudes(const FloatRange& range) {
  if (!range.has_numbers()) return range;
  const double low = std::fabs(range.low);
  const double high = std::fabs(range.high);
  return {range.has_zero() ? 0.0 : std::min(low, high), std::max(low, high), range.nan};
}

FloatRange Widen(FloatRange range, double ulps, DataType type) {
  const FloatFormat format = FormatOf(type);
  // The ends of an f64's range have been rounded already, and cannot move by less than a unit.
  if (type.bits == 64) ulps = std::ceil(ulps + 0.5);
  const auto move = [&](double x, double direction) {
    if (x == 0 || std::isinf(x)) return x;
    const double moved = x + direction * ulps * format.Ulp(x);
    return (x > 0 ? moved > 0 : moved < 0) ? moved : std::copysign(0.0, x);
  };
  return {move(range.low, -1), move(range.high, 1), range.nan};
}

}  // namespace codegen::interp
