#include "transform/arith/constant_folding.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>

#include "codegen/ir/make.h"
#include "support/float_bits.h"

namespace codegen::arith {
namespace {

using Wide = __int128_t;

Wide ValueOf(const Expr& constant) {
  const int64_t bits = constant.As<IntImmNode>()->value;
  return constant.type().is_unsigned() ? Wide{static_cast<uint64_t>(bits)} : Wide{bits};
}

template <typename T>
Expr Compare(Op op, T a, T b) {
  switch (op) {
    case Op::kEq:
      return MakeBool(a == b);
    case Op::kNe:
      return MakeBool(a != b);
    case Op::kLt:
      return MakeBool(a < b);
    case Op::kLe:
      return MakeBool(a <= b);
    case Op::kGt:
      return MakeBool(a > b);
    default:
      return MakeBool(a >= b);
  }
}

// Before wrapping. A product of two u64 is right only modulo 2^128, which is enough.
std::optional<Wide> IntegerResult(Op op, DataType type, Wide a, Wide b) {
  const auto product = static_cast<Wide>(static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b));
  const uint64_t ones = ~uint64_t{0} >> (64 - type.bits);
  const int count =
      static_cast<int>(std::min<uint64_t>(static_cast<uint64_t>(b) & ones, type.bits));
  const bool rounds_down = b != 0 && a % b != 0 && (a < 0) != (b < 0);
  switch (op) {
    case Op::kAdd:
      return a + b;
    case Op::kSub:
      return a - b;
    case Op::kMul:
      return product;
    case Op::kMulHi:
      return product >> type.bits;
    case Op::kDiv:
      return b == 0 ? 0 : a / b - (rounds_down ? 1 : 0);
    case Op::kMod:
      return b == 0 ? 0 : a % b + (rounds_down ? b : 0);
    case Op::kTruncDiv:
      return b == 0 ? 0 : a / b;
    case Op::kTruncMod:
      return b == 0 ? 0 : a % b;
    case Op::kNeg:
      return -a;
    case Op::kAbs:
      return a < 0 ? -a : a;
    case Op::kMin:
      return std::min(a, b);
    case Op::kMax:
      return std::max(a, b);
    case Op::kAnd:
      return a & b;
    case Op::kOr:
      return a | b;
    case Op::kXor:
      return a ^ b;
    case Op::kNot:
      return type.is_bool() ? 1 - a : ~a;
    case Op::kAny:
      return a;
    case Op::kShl:
      return static_cast<Wide>(static_cast<__uint128_t>(a) << count);
    case Op::kShr:
      return a >> count;
    case Op::kPopcount:
      return std::popcount(static_cast<uint64_t>(a) & ones);
    case Op::kClz:
      return type.bits - static_cast<int>(std::bit_width(static_cast<uint64_t>(a) & ones));
    default:
      return std::nullopt;
  }
}

// Rounding these again to a narrower type gives the correctly rounded result.
std::optional<double> FloatResult(Op op, double a, double b) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  switch (op) {
    case Op::kAdd:
      return a + b;
    case Op::kSub:
      return a - b;
    case Op::kMul:
      return a * b;
    case Op::kDiv:
      return a / b;
    case Op::kSqrt:
      return std::sqrt(a);
    case Op::kFmod:
      return std::fmod(a, b);
    case Op::kNeg:
      return -a;
    case Op::kAbs:
      return std::fabs(a);
    case Op::kMin:
      return std::isunordered(a, b) ? kNan : std::min(a, b);
    case Op::kMax:
      return std::isunordered(a, b) ? kNan : std::max(a, b);
    case Op::kFmin:
      return std::fmin(a, b);
    case Op::kFmax:
      return std::fmax(a, b);
    case Op::kCopySign:
      return std::copysign(a, b);
    case Op::kFloor:
      return std::floor(a);
    case Op::kCeil:
      return std::ceil(a);
    case Op::kTrunc:
      return std::trunc(a);
    case Op::kRound:
      return std::nearbyint(a);
    default:
      return std::nullopt;
  }
}

Expr Saturate(DataType type, double value) {
  if (std::isnan(value)) return MakeInt(type, 0);
  const Wide limit = Wide{1} << (type.is_signed() ? type.bits - 1 : type.bits);
  const auto whole = static_cast<Wide>(std::clamp(value, -0x1p65, 0x1p65));
  return MakeInt(type,
                 static_cast<int64_t>(std::clamp(whole, type.is_signed() ? -limit : 0, limit - 1)));
}

}  // namespace

Expr FoldOp(Op op, const std::vector<Expr>& args) {
  if (args.size() > 2) return {};
  const Expr& a = args.front();
  const Expr& b = args.back();
  const DataType type = a.type();
  if (a.As<IntImmNode>() != nullptr && b.As<IntImmNode>() != nullptr) {
    if (IsComparison(op)) return Compare(op, ValueOf(a), ValueOf(b));
    const auto result = IntegerResult(op, type, ValueOf(a), ValueOf(b));
    if (!result || (type.is_index() && *result != static_cast<int64_t>(*result))) return {};
    return MakeInt(type, static_cast<int64_t>(*result));
  }
  if (a.As<FloatImmNode>() == nullptr || b.As<FloatImmNode>() == nullptr) return {};
  const double x = a.As<FloatImmNode>()->value;
  const double y = b.As<FloatImmNode>()->value;
  if (IsComparison(op)) return Compare(op, x, y);
  if (op == Op::kIsNan) return MakeBool(std::isnan(x));
  if (op == Op::kIsInf) return MakeBool(std::isinf(x));
  const auto result = FloatResult(op, x, y);
  if (!result) return {};
  return MakeFloat(type, std::isnan(*result) ? std::numeric_limits<double>::quiet_NaN() : *result);
}

Expr FoldCast(DataType type, const Expr& value) {
  if (const auto* real = value.As<FloatImmNode>()) {
    if (type.is_float()) return MakeFloat(type, real->value);
    return type.is_bool() ? MakeBool(real->value != 0) : Saturate(type, real->value);
  }
  const auto* integer = value.As<IntImmNode>();
  if (integer == nullptr) return {};
  if (!type.is_float()) return MakeInt(type, integer->value);
  // Going through a double that is not exact would round twice.
  const auto real = static_cast<double>(ValueOf(value));
  return type == kF64 || static_cast<Wide>(real) == ValueOf(value) ? MakeFloat(type, real) : Expr();
}

Expr FoldBitcast(DataType type, const Expr& value) {
  uint64_t bits = 0;
  if (const auto* integer = value.As<IntImmNode>()) {
    bits = static_cast<uint64_t>(integer->value) & (~uint64_t{0} >> (64 - type.bits));
  } else if (const auto* real = value.As<FloatImmNode>(); real && !std::isnan(real->value)) {
    bits = FloatToBits(real->value, value.type());
  } else {
    return {};
  }
  if (!type.is_float()) return MakeInt(type, static_cast<int64_t>(bits));
  const double real = FloatFromBits(bits, type);
  // A driver may flush a denormal literal, where a bitcast keeps the bits.
  const bool is_denormal = real != 0 && std::fabs(real) < std::numeric_limits<float>::min();
  return std::isnan(real) || is_denormal ? Expr() : MakeFloat(type, real);
}

}  // namespace codegen::arith
