#include "transform/safety/index_range.h"

#include <algorithm>
#include <cmath>

#include "ir/analysis.h"

namespace codegen {
namespace {

using Ranges = std::vector<IndexRange>;

IndexRange Symmetric(const Magnitude& magnitude, bool is_non_negative) {
  return {.below = is_non_negative ? Magnitude() : magnitude, .above = magnitude};
}

// Either is a bound. One that data does not reach is the better guess at the tighter.
const Magnitude& Tighter(const IndexRange& a, const IndexRange& b, Magnitude IndexRange::* side) {
  if (!(a.*side).is_bounded() || (b.*side).is_zero()) return b.*side;
  if (!(b.*side).is_bounded() || (a.*side).is_zero()) return a.*side;
  return a.is_data && !b.is_data ? b.*side : a.*side;
}

IndexRange RangeOfCast(const CastNode& cast) {
  const DataType from = cast.value.type();
  if (from.is_float() || from.bits > 32) return IndexRange::Anything();
  if (from.bits == 32) return from.is_signed() ? IndexRange::AnyNarrow() : IndexRange::Anything();
  IndexRange range =
      Symmetric(Magnitude(from.is_bool() ? 1 : std::ldexp(1, from.bits)), !from.is_signed());
  range.is_data = true;
  return range;
}

IndexRange RangeOfShift(const OpNode& node, const IndexRange& a, const IndexRange& count) {
  if (node.op == Op::kShr) return {.below = a.below, .above = a.above, .is_narrow = a.is_narrow};
  if (!count.above.is_bounded() || count.above.largest_coefficient() > 0) {
    return IndexRange::Anything();
  }
  // A loop's bound is one past its last value, and a negative count shifts every bit out.
  const Magnitude scale(std::exp2(std::min(count.above.constant(), 63.0)));
  return {.below = a.below * scale, .above = a.above * scale};
}

IndexRange RangeOfOp(const OpNode& node, const Ranges& operands) {
  const IndexRange& a = operands.front();
  const IndexRange& b = operands.back();
  const bool are_non_negative = a.below.is_zero() && b.below.is_zero();
  const bool both_fit = a.Fits() && b.Fits();
  const bool need_not_be_small = both_fit && !(a.IsSmall() && b.IsSmall());
  switch (node.op) {
    case Op::kAdd:
      return {.below = a.below + b.below, .above = a.above + b.above};
    case Op::kSub:
      return {.below = a.below + b.above, .above = a.above + b.below};
    case Op::kMul:
      return Symmetric(a.magnitude() * b.magnitude(), are_non_negative);
    case Op::kNeg:
      return {.below = a.above, .above = a.below};
    case Op::kAbs:
      return Symmetric(a.magnitude(), true);
    case Op::kDiv:
    case Op::kTruncDiv: {
      const Magnitude dividend = a.magnitude();
      IndexRange range =
          Symmetric(b.value ? dividend.Over(b.magnitude()) : dividend, are_non_negative);
      range.is_narrow = a.is_narrow && AsInt(node.args[1]) > 0;
      return range;
    }
    case Op::kMod:
      return {.below = b.below, .above = b.above, .is_narrow = b.is_narrow};
    case Op::kTruncMod:
      return Symmetric(b.magnitude(), a.below.is_zero());
    case Op::kMin:
      return {.below = Larger(a.below, b.below),
              .above = Tighter(a, b, &IndexRange::above),
              .is_narrow = need_not_be_small};
    case Op::kMax:
      return {.below = Tighter(a, b, &IndexRange::below),
              .above = Larger(a.above, b.above),
              .is_narrow = need_not_be_small};
    case Op::kShl:
    case Op::kShr:
      return RangeOfShift(node, a, b);
    case Op::kSelect:
      return Either(operands[1], b);
    case Op::kNot:
      return {.below = a.above + Magnitude(1), .above = a.below};
    case Op::kAnd:
      if (b.below.is_zero() && b.IsSmall()) return Symmetric(b.above, true);
      if (a.below.is_zero() && a.IsSmall()) return Symmetric(a.above, true);
      [[fallthrough]];
    default: {
      IndexRange range = Symmetric(a.magnitude() + b.magnitude(), are_non_negative);
      range.is_narrow = need_not_be_small;
      return range;
    }
  }
}

}  // namespace

IndexRange IndexRange::Constant(int64_t constant) {
  const auto size = static_cast<double>(constant);
  return {.below = Magnitude(-size), .above = Magnitude(size)};
}

IndexRange IndexRange::Anything() {
  return {.below = Magnitude::Unbounded(), .above = Magnitude::Unbounded(), .is_data = true};
}

IndexRange IndexRange::AnyNarrow() {
  IndexRange range = Anything();
  range.is_narrow = true;
  return range;
}

bool IndexRange::IsSmall() const {
  const Magnitude size = magnitude();
  const bool is_constant = size.largest_coefficient() == 0;
  return size.is_bounded() && size.constant() <= (is_constant || !is_data ? 0x1p30 : 0x1p24) &&
         size.largest_coefficient() <= (is_data ? 0x1p12 : 0x1p22);
}

IndexRange Either(const IndexRange& a, const IndexRange& b) {
  IndexRange range{.below = Larger(a.below, b.below),
                   .above = Larger(a.above, b.above),
                   .is_data = a.is_data || b.is_data};
  range.is_narrow = a.Fits() && b.Fits() && !range.IsSmall();
  return range;
}

IndexRange RangeOfNode(const Expr& expr, const Ranges& operands) {
  IndexRange range;
  switch (expr->kind) {
    case ExprKind::kIntImm:
      return IndexRange::Constant(*AsInt(expr));
    case ExprKind::kCast:
      return RangeOfCast(*expr.As<CastNode>());
    case ExprKind::kIfExpr:
      return Either(operands[1], operands[2]);
    case ExprKind::kBroadcast:
    case ExprKind::kShuffle:
      for (const IndexRange& operand : operands) range = Either(range, operand);
      return range;
    case ExprKind::kRamp: {
      const Magnitude steps(expr.type().lanes - 1);
      range = {.below = operands[0].below + operands[1].below * steps,
               .above = operands[0].above + operands[1].above * steps};
      break;
    }
    case ExprKind::kOp:
      range = RangeOfOp(*expr.As<OpNode>(), operands);
      break;
    default:
      // An intrinsic that gives an index gives one of the target's width.
      return IndexRange::AnyNarrow();
  }
  range.is_data |= std::ranges::any_of(operands, &IndexRange::is_data);
  return range;
}

}  // namespace codegen
