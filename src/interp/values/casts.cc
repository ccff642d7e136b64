#include <algorithm>
#include <bit>
#include <cmath>

#include "interp/values/float_ranges.h"
#include "interp/values/operations.h"

namespace codegen::interp {
namespace {

double IntegerToFloat(Int128 value, DataType type) {
  auto magnitude = static_cast<uint64_t>(value < 0 ? -value : value);
  // Folding the bits that a double would drop into one keeps the two roundings from compounding.
  constexpr uint64_t kDropped = 0x7ff;
  if (type.bits < 64 && magnitude >> 53 != 0 && (magnitude & kDropped) != 0) {
    magnitude = (magnitude & ~kDropped) | (kDropped + 1);
  }
  const double rounded = Round(static_cast<double>(magnitude), type);
  return value < 0 ? -rounded : rounded;
}

Int128 FloatToInteger(double value, DataType type) {
  if (std::isnan(value)) return 0;
  const IntRange all = IntRange::OfType(type);
  const Int128 whole = std::fabs(value) < 0x1p62
                           ? static_cast<int64_t>(value)
                           : static_cast<Int128>(std::clamp(value, -0x1p64, 0x1p64));
  return std::clamp(whole, all.low, all.high);
}

void CastFloat(DataType from, DataType to, const Value& a, Freedom& freedom, Value& result) {
  const double x = Decode(a.bits, from);
  if (to.is_float()) {
    result.Set(Encode(Round(x, to), to));
    if (!freedom.tracked) return;
    const FloatRange range = Flush(OperandRange(a, from, freedom), to, freedom);
    SetRange(result, to, FloatRange{Round(range.low, to), Round(range.high, to), range.nan});
    return;
  }
  result.Set(static_cast<uint64_t>(FloatToInteger(x, to)));
  if (!a.is_uncertain()) return;
  const FloatRange range = FloatRangeOf(a, from);
  IntRange integers{FloatToInteger(range.low, to), FloatToInteger(range.high, to)};
  if (range.nan) integers.Include(0);
  SetRange(result, to, integers);
}

void CastInteger(DataType from, DataType to, const Value& a, Value& result) {
  if (to.is_float()) {
    result.Set(Encode(IntegerToFloat(IntegerOf(a.bits, from), to), to));
    if (!a.is_uncertain()) return;
    const IntRange range = IntRangeOf(a, from);
    return SetRange(result, to,
                    FloatRange{IntegerToFloat(range.low, to), IntegerToFloat(range.high, to)});
  }
  result.Set(Wrap(a.bits, to));
  if (a.is_uncertain()) SetRange(result, to, IntRangeOf(a, from));
}

// Passes on poison that keeps its place among the bits.
void CopyPoison(Value& result, DataType type, const Value& a) {
  result.poison = Wrap(a.poison, type);
  result.origin = a.origin;
}

}  // namespace

void CastOp(DataType from, DataType to, const Value& a, Freedom& freedom, Value& result) {
  if (to.is_bool()) {
    if (from.is_float()) return FloatOp(Op::kNe, from, false, a, Value{}, freedom, result);
    static_cast<void>(IntegerOp(Op::kNe, from, a, Value{}, result));
    return InheritPoison(result, to, a);
  }
  if (from.is_float()) {
    CastFloat(from, to, a, freedom, result);
  } else {
    CastInteger(from, to, a, result);
  }
  if (from.is_float() || to.is_float()) return InheritPoison(result, to, a);
  CopyPoison(result, to, a);
}

void BitcastOp(DataType from, DataType to, const Value& a, const Freedom& freedom, Value& result) {
  if (!from.is_float() && !to.is_float()) {
    CastInteger(from, to, a, result);
    return CopyPoison(result, to, a);
  }
  result.Set(Wrap(a.bits, to));
  CopyPoison(result, to, a);
  if (!freedom.tracked) return;
  // Which NaN a target has is not specified.
  const bool from_nan = from.is_float() && FloatRangeOf(a, from).nan;
  if (from_nan || a.is_uncertain()) AllowAnything(result, to);
}

}  // namespace codegen::interp
