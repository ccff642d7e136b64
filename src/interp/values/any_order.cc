#include "interp/values/any_order.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "interp/values/float_ranges.h"

namespace codegen::interp {
namespace {

// Covers the roundings in our own sums of errors.
constexpr double kMargin = 1 + 0x1p-8;

// The exponent of the lowest bit that is set in a finite, nonzero number.
int LowestBit(double x) {
  const uint64_t significand = std::bit_cast<uint64_t>(x) | uint64_t{1} << 52;
  return ExponentOf(x) - 52 + std::countr_zero(significand);
}

}  // namespace

void AnyOrderSum::Add(const Value& term, DataType type, const Freedom& freedom) {
  InheritPoison(poison_, type, term);
  const double x = Decode(term.bits, type);
  const double center = std::isfinite(x) ? x : 0;
  if (!std::isfinite(x)) nonfinite_ += x;
  const double sum = sum_ + center;
  residue_ += std::fabs(sum_) >= std::fabs(center) ? (sum_ - sum) + center : (center - sum) + sum_;
  sum_ = sum;
  if (!freedom.tracked) return;
  has_inexact_term_ |= term.spread.flags != 0;
  if (center != 0) quantum_ = std::min(quantum_, LowestBit(center));
  FloatRange range = FloatRangeOf(term, type);
  if (term.is_fusable() && range.has_numbers()) {
    // A product that overflows alone does not when it is fused, and other terms may cancel it.
    const double max = FormatOf(type).max;
    range = {std::min(range.low, max), std::max(range.high, -max), range.nan};
  }
  NoteRange(range, center, type);
}

void AnyOrderSum::NoteRange(const FloatRange& range, double center, DataType type) {
  possible_.Include(range);
  surely_nan_ |= !range.has_numbers();
  if (!range.has_numbers()) return;
  highest_low_ = std::max(highest_low_, range.low);
  lowest_high_ = std::min(lowest_high_, range.high);
  has_negative_zero_ |= range.Contains(-0.0);
  const double max = FormatOf(type).max;
  const double low = std::clamp(range.low, -max, max);
  const double high = std::clamp(range.high, -max, max);
  if (low != 0 || high != 0) ++nonzero_terms_;
  below_ += std::max(center - low, 0.0);
  above_ += std::max(high - center, 0.0);
  negative_ += std::max(-low, 0.0);
  positive_ += std::max(high, 0.0);
}

double AnyOrderSum::total() const { return std::isfinite(sum_) ? sum_ + residue_ : sum_; }

double AnyOrderSum::RoundingError(DataType accumulator, Freedom& freedom) const {
  const FloatFormat format = FormatOf(accumulator);
  const auto count = static_cast<double>(nonzero_terms_);
  const bool partial_sums_are_exact =
      !has_inexact_term_ &&
      std::max(negative_, positive_) < std::ldexp(1, format.precision + std::min(quantum_, 1024));
  double error = 0;
  if (!partial_sums_are_exact) {
    // However n numbers are added, the error is at most (n - 1) u times the sum of their sizes.
    const double roundings = has_inexact_term_ ? count : count - 1;
    error = roundings * format.roundoff() * (negative_ + positive_) * kMargin;
    if (has_inexact_term_) error += count * format.Ulp(0);
  }
  const bool may_flush =
      freedom.flushes_denormals && accumulator.bits < 64 && (has_inexact_term_ || quantum_ < -126);
  const double flushed = count * 0x1p-125;
  if (!may_flush || flushed <= error * 0x1p-10) return error;
  freedom.flushing_mattered = true;
  return error + flushed;
}

FloatRange AnyOrderSum::Range(DataType accumulator, Freedom& freedom) const {
  if (surely_nan_) return FloatRange::Of(kNaN);
  const double error = RoundingError(accumulator, freedom);
  const double max = FormatOf(accumulator).max;
  const bool may_rise = possible_.high == kInfinity || (positive_ > 0 && positive_ + error > max);
  const bool may_fall = possible_.low == -kInfinity || (negative_ > 0 && negative_ + error > max);
  FloatRange range{-kInfinity, kInfinity, possible_.nan || (may_rise && may_fall)};
  if (std::isfinite(total()) && std::isfinite(error)) {
    if (!may_fall) range.low = total() - below_ * kMargin - error;
    if (!may_rise) range.high = total() + above_ * kMargin + error;
  }
  if (negative_ == 0) range.low = std::max(range.low, 0.0);
  if (positive_ == 0) range.high = std::min(range.high, 0.0);
  if (error > 0 || (has_negative_zero_ && !(highest_low_ > 0))) range.AllowEitherZero();
  if (highest_low_ == kInfinity) range.low = kInfinity;
  if (lowest_high_ == -kInfinity) range.high = -kInfinity;
  return range.has_numbers() ? range : FloatRange::Of(kNaN);
}

Value AnyOrderSum::Result(DataType type, DataType accumulator, Freedom& freedom) const {
  Value result;
  result.Set(Encode(RoundResult(nonfinite_ != 0 ? nonfinite_ : total(), type), type));
  InheritPoison(result, type, poison_);
  if (!freedom.tracked) return result;
  SetRange(result, type, RoundedRange(Range(accumulator, freedom), type, freedom));
  if (has_inexact_term_ && nonzero_terms_ == 1) result.spread.flags |= Spread::kFusable;
  return result;
}

void AnyOrderProduct::Add(const Value& factor, DataType type, Freedom& freedom) {
  InheritPoison(poison_, type, factor);
  const double x = Decode(factor.bits, type);
  product_ *= x;
  if (!freedom.tracked) return;
  const FloatRange range = OperandRange(factor, type, freedom);
  range_ = RangeOfOp(Op::kMul, type, range_, range);
  ++count_;
  const FloatRange size = Magnitudes(range);
  if (size.low == kInfinity || size.high == 0) return;
  largest_ *= std::max(size.high, 1.0);
  smallest_ *= std::min(size.low, 1.0);
  significand_ *= range.is_one_number() ? std::ldexp(size.low, -LowestBit(size.low)) : kInfinity;
}

Value AnyOrderProduct::Result(DataType type, Freedom& freedom) const {
  Value result;
  result.Set(Encode(RoundResult(product_, type), type));
  InheritPoison(result, type, poison_);
  if (!freedom.tracked) return result;
  const FloatFormat format = FormatOf(ComputeType(type));
  const bool is_exact = significand_ * format.roundoff() < 1;
  const auto count = static_cast<double>(count_);
  const double relative = is_exact ? 0 : std::expm1(2 * count * format.roundoff());
  const bool may_overflow = largest_ * (1 + relative) > format.max;
  const bool may_underflow = smallest_ * (1 - relative) < format.min_normal();
  FloatRange range = Widen(range_, relative / format.roundoff(), ComputeType(type));
  if (is_exact) range = range_;
  if (may_overflow || (may_underflow && (!range.is_finite() || range.nan))) {
    range = FloatRange::Anything();
  } else if (may_underflow) {
    const double lost = count * format.min_normal() * largest_ * (1 + relative);
    range.Include(FloatRange{-lost, lost});
    range = {range.low - lost, range.high + lost};
  }
  SetRange(result, type, RoundedRange(range, type, freedom));
  if (!is_exact) result.spread.flags |= Spread::kFusable;
  return result;
}

}  // namespace codegen::interp
