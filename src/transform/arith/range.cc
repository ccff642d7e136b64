#include "transform/arith/range.h"

namespace codegen::arith {
namespace {

using Wide = __int128_t;

// Beyond any sum or product of two finite bounds.
constexpr Wide kHuge = Wide{1} << 126;

Wide Product(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  if (IsFinite(a) && IsFinite(b)) return Wide{a} * b;
  return (a < 0) == (b < 0) ? kHuge : -kHuge;
}

// `divisor` is positive.
int64_t Quotient(int64_t value, int64_t divisor) {
  return IsFinite(value) ? FloorDiv(value, divisor) : value;
}

}  // namespace

Range Range::Between(Wide low, Wide high) {
  return {static_cast<int64_t>(std::clamp<Wide>(low, -kInfinity, kInfinity - 1)),
          static_cast<int64_t>(std::clamp<Wide>(high, -kInfinity + 1, kInfinity))};
}

Range Range::Of(DataType type) {
  if (type.is_bool()) return {0, 1};
  const Wide count = Wide{1} << type.bits;
  return type.is_unsigned() ? Between(0, count - 1) : Between(-count / 2, count / 2 - 1);
}

Range operator+(Range a, Range b) {
  return Range::Between(IsFinite(a.min) && IsFinite(b.min) ? Wide{a.min} + b.min : -kHuge,
                        IsFinite(a.max) && IsFinite(b.max) ? Wide{a.max} + b.max : kHuge);
}

Range operator*(Range a, Range b) {
  const auto [low, high] = std::minmax(
      {Product(a.min, b.min), Product(a.min, b.max), Product(a.max, b.min), Product(a.max, b.max)});
  return Range::Between(low, high);
}

Range operator/(Range a, Range b) {
  if (b.min < 0) return Union(a, -a);
  const int64_t least = std::max<int64_t>(b.min, 1);
  const int64_t most = std::max(b.max, least);
  const Range result = {Quotient(a.min, a.min < 0 ? least : most),
                        Quotient(a.max, a.max < 0 ? most : least)};
  return b.min == 0 ? Union(result, {0, 0}) : result;
}

Range operator%(Range a, Range b) {
  Range result = Union(b + Range{1, 1}, {0, 0});
  result.max = std::max<int64_t>((b + Range{-1, -1}).max, 0);
  if (a.min >= 0) result.max = std::min(result.max, std::max<int64_t>(a.max, 0));
  return result;
}

bool Fits(Range range, DataType type) {
  const Range limits = Range::Of(type);
  return range.is_finite() && range.min >= limits.min && range.max <= limits.max;
}

}  // namespace codegen::arith
