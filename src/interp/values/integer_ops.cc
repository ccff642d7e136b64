#include <algorithm>
#include <bit>
#include <optional>

#include "codegen/support/error.h"
#include "interp/values/operations.h"

namespace codegen::interp {
namespace {

// Uncertain operands with no more combinations than this are tried one by one.
constexpr Int128 kMaxCombinations = 256;

DataType ResultType(Op op, DataType type) { return IsComparison(op) ? kBool : type; }

uint64_t Divide(Op op, DataType type, uint64_t a, uint64_t b) {
  const bool wants_quotient = op == Op::kDiv || op == Op::kTruncDiv;
  if (b == 0) return 0;
  if (!type.is_signed()) return wants_quotient ? a / b : a % b;
  const auto divisor = static_cast<int64_t>(b);
  if (divisor == -1) return wants_quotient ? 0 - a : 0;
  int64_t quotient = static_cast<int64_t>(a) / divisor;
  int64_t remainder = static_cast<int64_t>(a) % divisor;
  if ((op == Op::kDiv || op == Op::kMod) && remainder != 0 && (remainder < 0) != (divisor < 0)) {
    --quotient;
    remainder += divisor;
  }
  return static_cast<uint64_t>(wants_quotient ? quotient : remainder);
}

uint64_t OwnBits(uint64_t a, DataType type) { return a << (64 - type.bits) >> (64 - type.bits); }

uint64_t Shift(Op op, DataType type, uint64_t a, uint64_t count) {
  if (op == Op::kShl) return count < type.bits ? a << count : 0;
  if (!type.is_signed()) return count < type.bits ? a >> count : 0;
  return static_cast<uint64_t>(static_cast<int64_t>(a) >> std::min<uint64_t>(count, 63));
}

uint64_t MultiplyHigh(DataType type, uint64_t a, uint64_t b) {
  using Wide = unsigned __int128;
  const Wide product =
      static_cast<Wide>(IntegerOf(a, type)) * static_cast<Wide>(IntegerOf(b, type));
  return static_cast<uint64_t>(product >> type.bits);
}

bool Less(DataType type, uint64_t a, uint64_t b) {
  return type.is_signed() ? static_cast<int64_t>(a) < static_cast<int64_t>(b) : a < b;
}

// Before wrapping to the type.
[[gnu::always_inline]] inline uint64_t Compute(Op op, DataType type, uint64_t a, uint64_t b) {
  // clang-format off
  switch (op) {
    case Op::kAdd: return a + b;
    case Op::kSub: return a - b;
    case Op::kMul: return a * b;
    case Op::kDiv: case Op::kMod: case Op::kTruncDiv: case Op::kTruncMod:
      return Divide(op, type, a, b);
    case Op::kNeg: return 0 - a;
    case Op::kAbs: return Less(type, a, 0) ? 0 - a : a;
    case Op::kMin: return Less(type, b, a) ? b : a;
    case Op::kMax: return Less(type, a, b) ? b : a;
    case Op::kMulHi: return MultiplyHigh(type, a, b);
    case Op::kAnd: return a & b;
    case Op::kOr: return a | b;
    case Op::kXor: return a ^ b;
    case Op::kNot: return ~a;
    case Op::kShl: case Op::kShr: return Shift(op, type, a, b);
    case Op::kPopcount: return std::popcount(OwnBits(a, type));
    case Op::kClz: return std::countl_zero(OwnBits(a, type)) - (64 - type.bits);
    case Op::kEq: return a == b ? 1 : 0;
    case Op::kNe: return a != b ? 1 : 0;
    case Op::kLt: return Less(type, a, b) ? 1 : 0;
    case Op::kLe: return Less(type, b, a) ? 0 : 1;
    case Op::kGt: return Less(type, b, a) ? 1 : 0;
    case Op::kGe: return Less(type, a, b) ? 0 : 1;
    default: throw InternalError("not an operation on integers");
  }
  // clang-format on
}

bool IndexOverflows(Op op, int64_t a, int64_t b) {
  int64_t ignored = 0;
  switch (op) {
    case Op::kAdd:
      return __builtin_add_overflow(a, b, &ignored);
    case Op::kSub:
      return __builtin_sub_overflow(a, b, &ignored);
    case Op::kMul:
      return __builtin_mul_overflow(a, b, &ignored);
    case Op::kNeg:
    case Op::kAbs:
      return a == INT64_MIN;
    case Op::kDiv:
    case Op::kTruncDiv:
      return a == INT64_MIN && b == -1;
    case Op::kShl:
      return a != 0 && (b < 0 || b > 63 || (a << b) >> b != a);
    default:
      return false;
  }
}

// The bits of the result that the operands' poison can change.
uint64_t PoisonedBits(Op op, DataType type, const Value& a, const Value& b) {
  const uint64_t either = a.poison | b.poison;
  const uint64_t all = ~uint64_t{0};
  switch (op) {
    case Op::kAnd:
      return either & (a.bits | a.poison) & (b.bits | b.poison);
    case Op::kOr:
      return either & (~a.bits | a.poison) & (~b.bits | b.poison);
    case Op::kXor:
    case Op::kNot:
      return either;
    case Op::kShl:
    case Op::kShr:
      return b.poison != 0 ? all : Shift(op, type, a.poison, b.bits);
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kNeg:
      return either | (0 - either);
    case Op::kEq:
    case Op::kNe: {
      // A loop around a compare-and-exchange compares two copies of a word that is partly padding.
      const bool are_copies = a.bits == b.bits && either != Wrap(all, type);
      return are_copies || ((a.bits ^ b.bits) & ~either) != 0 ? 0 : all;
    }
    default:
      return all;
  }
}

// The range of an operation whose extremes are at the ends of its operands' ranges.
std::optional<IntRange> RangeFromEnds(Op op, DataType type, IntRange a, IntRange b) {
  if (op == Op::kAdd) return IntRange{a.low + b.low, a.high + b.high};
  if (op == Op::kSub) return IntRange{a.low - b.high, a.high - b.low};
  if (op == Op::kNeg) return IntRange{-a.high, -a.low};
  if (op == Op::kEq || op == Op::kNe) {
    const Int128 if_apart = op == Op::kNe ? 1 : 0;
    return a.high < b.low || b.high < a.low ? IntRange{if_apart, if_apart} : IntRange{0, 1};
  }
  if (op == Op::kMod && b.low > 0) return IntRange{0, b.high - 1};
  if (op == Op::kAnd && b.low >= 0) return IntRange{0, b.high};
  const auto is_small = [](IntRange r) { return r.low >= INT32_MIN && r.high <= UINT32_MAX; };
  const bool multiplies = op == Op::kMul && is_small(a) && is_small(b);
  const bool divides = (op == Op::kDiv || op == Op::kTruncDiv || op == Op::kShr) && b.low > 0;
  if (!multiplies && !divides && !IsComparison(op) && op != Op::kMin && op != Op::kMax) {
    return std::nullopt;
  }
  const auto at = [&](Int128 x, Int128 y) {
    if (multiplies) return x * y;
    return IntegerOf(Compute(op, type, static_cast<uint64_t>(x), static_cast<uint64_t>(y)), type);
  };
  IntRange range{at(a.low, b.low), at(a.low, b.low)};
  for (const Int128 x : {at(a.low, b.high), at(a.high, b.low), at(a.high, b.high)})
    range.Include(x);
  return range;
}

void SetSpread(Op op, DataType type, const Value& a, const Value& b, Value& result) {
  const DataType result_type = ResultType(op, type);
  const IntRange first = IntRangeOf(a, type);
  const IntRange second = InfoOf(op).operands == 1 ? IntRange{0, 0} : IntRangeOf(b, type);
  if (first.count() > kMaxCombinations / second.count()) {
    const std::optional<IntRange> range = RangeFromEnds(op, type, first, second);
    return SetRange(result, result_type, range.value_or(IntRange::OfType(result_type)));
  }
  IntRange range = IntRangeOf(result, result_type);
  for (Int128 x = first.low; x <= first.high; ++x) {
    for (Int128 y = second.low; y <= second.high; ++y) {
      const uint64_t bits = Compute(op, type, static_cast<uint64_t>(x), static_cast<uint64_t>(y));
      range.Include(IntegerOf(Wrap(bits, result_type), result_type));
    }
  }
  SetRange(result, result_type, range);
}

}  // namespace

bool IntegerOp(Op op, DataType type, const Value& a, const Value& b, Value& result) {
  result.Set(Wrap(Compute(op, type, a.bits, b.bits), type));
  if ((a.poison | b.poison) != 0) [[unlikely]] {
    result.poison = Wrap(PoisonedBits(op, type, a, b), ResultType(op, type));
    result.origin = a.poison != 0 ? a.origin : b.origin;
    if (result.poison != 0) return true;
  }
  if ((a.spread.flags | b.spread.flags) != 0) [[unlikely]] {
    SetSpread(op, type, a, b, result);
  }
  return !type.is_index() || !IndexOverflows(op, a.index(), b.index());
}

void SelectOp(DataType type, const Value& condition, const Value& a, const Value& b,
              Value& result) {
  result = condition.bits != 0 ? a : b;
  if (condition.is_uncertain()) AllowAlso(result, type, condition.bits != 0 ? b : a);
  InheritPoison(result, type, condition);
}

}  // namespace codegen::interp
