#include "runtime/plan/evaluator.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/integer_to_float.h"
#include "support/float_bits.h"

namespace codegen {
namespace {

// Holds every operand and, but for the product of two u64, every exact result.
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

Wide Widen(uint64_t bits, DataType type) {
  return type.is_signed() ? Wide{static_cast<int64_t>(bits)} : Wide{bits};
}

uint64_t Narrow(Wide value, DataType type) {
  const auto low = static_cast<int64_t>(value);
  if (!type.is_index()) return WrapToType(low, type);
  if (low != value) throw IndexOverflow();
  return low;
}

[[noreturn]] void FailOp(PlanOp op, DataType type) {
  throw Error(fmt::format("a plan applies {} to {}", InfoOf(op).name, type.ToString()));
}

bool IsComparison(PlanOp op) { return op >= PlanOp::kEq && op <= PlanOp::kGe; }

template <typename T>
bool Compare(PlanOp op, T a, T b) {
  switch (op) {
    case PlanOp::kEq:
      return a == b;
    case PlanOp::kNe:
      return a != b;
    case PlanOp::kLt:
      return a < b;
    case PlanOp::kLe:
      return a <= b;
    case PlanOp::kGt:
      return a > b;
    default:
      return a >= b;
  }
}

Wide Multiply(Wide a, Wide b) {
  return static_cast<Wide>(static_cast<UnsignedWide>(a) * static_cast<UnsignedWide>(b));
}

Wide Divide(PlanOp op, Wide a, Wide b) {
  if (b == 0) return 0;
  const Wide quotient = a / b;
  const Wide remainder = a - quotient * b;
  if (op == PlanOp::kTruncDiv) return quotient;
  if (op == PlanOp::kTruncMod) return remainder;
  const bool rounded_up = remainder != 0 && (remainder < 0) != (b < 0);
  if (op == PlanOp::kDiv) return rounded_up ? quotient - 1 : quotient;
  return rounded_up ? remainder + b : remainder;
}

Wide IntegerOp(PlanOp op, DataType type, Wide a, Wide b) {
  const uint64_t mask = ~uint64_t{0} >> (64 - type.bits);
  const int count = static_cast<int>(std::min<uint64_t>(static_cast<uint64_t>(b) & mask, 64));
  switch (op) {
    case PlanOp::kAdd:
      return a + b;
    case PlanOp::kSub:
      return a - b;
    case PlanOp::kMul:
      return Multiply(a, b);
    case PlanOp::kDiv:
    case PlanOp::kMod:
    case PlanOp::kTruncDiv:
    case PlanOp::kTruncMod:
      return Divide(op, a, b);
    case PlanOp::kNeg:
      return -a;
    case PlanOp::kAbs:
      return a < 0 ? -a : a;
    case PlanOp::kMin:
      return std::min(a, b);
    case PlanOp::kMax:
      return std::max(a, b);
    case PlanOp::kMulHi:
      return Multiply(a, b) >> type.bits;
    case PlanOp::kAnd:
      return a & b;
    case PlanOp::kOr:
      return a | b;
    case PlanOp::kXor:
      return a ^ b;
    case PlanOp::kNot:
      return type.is_bool() ? Wide{a == 0} : ~a;
    case PlanOp::kShl:
      return count == 64 ? 0 : a << count;
    case PlanOp::kShr:
      return a >> count;
    case PlanOp::kPopcount:
      return std::popcount(static_cast<uint64_t>(a) & mask);
    case PlanOp::kClz:
      return std::countl_zero(static_cast<uint64_t>(a) & mask) - (64 - type.bits);
    default:
      FailOp(op, type);
  }
}

double FloorMod(double a, double b) {
  const double remainder = std::fmod(a, b);
  if (remainder == 0) return std::copysign(0.0, b);
  return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

// A double has over twice the digits of each narrower float, so rounding its result is correct.
double FloatOp(PlanOp op, DataType type, double a, double b) {
  switch (op) {
    case PlanOp::kAdd:
      return a + b;
    case PlanOp::kSub:
      return a - b;
    case PlanOp::kMul:
      return a * b;
    case PlanOp::kDiv:
      return a / b;
    case PlanOp::kMod:
      return FloorMod(a, b);
    case PlanOp::kFmod:
      return std::fmod(a, b);
    case PlanOp::kNeg:
      return -a;
    case PlanOp::kAbs:
      return std::fabs(a);
    case PlanOp::kMin:
      return std::isnan(a) || a < b ? a : b;
    case PlanOp::kMax:
      return std::isnan(a) || a > b ? a : b;
    case PlanOp::kFmin:
      return std::fmin(a, b);
    case PlanOp::kFmax:
      return std::fmax(a, b);
    case PlanOp::kCopySign:
      return std::copysign(a, b);
    case PlanOp::kFloor:
      return std::floor(a);
    case PlanOp::kCeil:
      return std::ceil(a);
    case PlanOp::kTrunc:
      return std::trunc(a);
    case PlanOp::kRound:
      return std::nearbyint(a);
    case PlanOp::kSqrt:
      return std::sqrt(a);
    default:
      FailOp(op, type);
  }
}

uint64_t Saturate(double value, DataType type) {
  if (std::isnan(value)) return 0;
  const int digits = type.is_signed() ? type.bits - 1 : type.bits;
  const Wide highest = (Wide{1} << digits) - 1;
  const Wide lowest = type.is_signed() ? -highest - 1 : 0;
  const auto whole = static_cast<Wide>(std::clamp(value, -0x1p65, 0x1p65));
  return static_cast<uint64_t>(std::clamp(whole, lowest, highest));
}

uint64_t Cast(uint64_t bits, DataType from, DataType to) {
  if (from.is_float()) {
    const double value = FloatFromBits(bits, from);
    if (to.is_float()) return FloatToBits(value, to);
    return to.is_bool() ? uint64_t{value != 0} : Saturate(value, to);
  }
  if (to.is_float()) return IntegerToFloatBits(bits, Widen(bits, from) < 0, to);
  return WrapToType(static_cast<int64_t>(bits), to);
}

uint64_t Bitcast(uint64_t bits, DataType to) {
  if (to.is_float()) return bits & (~uint64_t{0} >> (64 - to.bits));
  return WrapToType(static_cast<int64_t>(bits), to);
}

uint64_t ApplyToFloats(PlanOp op, DataType type, double a, double b) {
  if (op == PlanOp::kIsNan) return uint64_t{std::isnan(a)};
  if (op == PlanOp::kIsInf) return uint64_t{std::isinf(a)};
  if (IsComparison(op)) return uint64_t{Compare(op, a, b)};
  return FloatToBits(FloatOp(op, type, a, b), type);
}

}  // namespace

uint64_t PlanEvaluator::Compute(const PlanExpr& expr) const {
  const auto [first, second, third] = expr.operands;
  const uint64_t a = Bits(first);
  const DataType type = exprs_[first].type;
  if (expr.op == PlanOp::kIf || expr.op == PlanOp::kSelect) return Bits(a != 0 ? second : third);
  if (expr.op == PlanOp::kCast) return Cast(a, type, expr.type);
  if (expr.op == PlanOp::kBitcast) return Bitcast(a, expr.type);

  const uint64_t b = InfoOf(expr.op).operands == 2 ? Bits(second) : 0;
  if (type.is_float()) {
    return ApplyToFloats(expr.op, type, FloatFromBits(a, type), FloatFromBits(b, type));
  }
  if (IsComparison(expr.op)) return uint64_t{Compare(expr.op, Widen(a, type), Widen(b, type))};
  return Narrow(IntegerOp(expr.op, type, Widen(a, type), Widen(b, type)), type);
}

}  // namespace codegen
