#include "interp/values/value.h"

namespace codegen::interp {

void SetRange(Value& value, DataType type, FloatRange range) {
  range.Include(Decode(value.bits, type));
  if (!range.has_numbers() || (range.is_one_number() && !range.nan)) {
    value.spread.flags = 0;
    return;
  }
  value.spread = {std::bit_cast<uint64_t>(range.low), std::bit_cast<uint64_t>(range.high),
                  static_cast<uint8_t>(Spread::kRange | (range.nan ? Spread::kMayBeNan : 0))};
}

void SetRange(Value& value, DataType type, IntRange range) {
  const IntRange all = IntRange::OfType(type);
  if (range.low < all.low || range.high > all.high) {
    const Int128 low = IntegerOf(Wrap(static_cast<uint64_t>(range.low), type), type);
    const Int128 high = low + (range.high - range.low);
    range = high <= all.high ? IntRange{low, high} : all;
  }
  range.Include(IntegerOf(value.bits, type));
  value.spread = {static_cast<uint64_t>(range.low), static_cast<uint64_t>(range.high),
                  range.low == range.high ? uint8_t{0} : Spread::kRange};
}

void AllowAnything(Value& value, DataType type) {
  if (type.is_float()) return SetRange(value, type, FloatRange::Anything());
  SetRange(value, type, IntRange::OfType(type));
}

void AllowAlso(Value& value, DataType type, const Value& other) {
  if (other.poison != 0) return;
  if (type.is_float()) {
    const bool fusable = value.is_fusable() || other.is_fusable();
    FloatRange range = FloatRangeOf(value, type);
    range.Include(FloatRangeOf(other, type));
    SetRange(value, type, range);
    if (fusable) value.spread.flags |= Spread::kFusable;
    return;
  }
  IntRange range = IntRangeOf(value, type);
  const IntRange more = IntRangeOf(other, type);
  range.Include(more.low);
  range.Include(more.high);
  SetRange(value, type, range);
}

}  // namespace codegen::interp
