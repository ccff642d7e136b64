#include "testing/inputs.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "interp/values/value.h"

namespace codegen {
namespace {

uint64_t FloatBits(double value, DataType type) {
  return interp::Encode(interp::Round(value, type), type);
}

double EdgeMagnitude(DataType type, Random& random) {
  const interp::FloatFormat format = interp::FormatOf(type);
  const double ulp = format.Ulp(1);
  switch (random.Below(6)) {
    case 0:
      return random.Pick({0.0, 0.0, interp::kInfinity, interp::kNaN});
    case 1:
      return random.Pick({format.max, format.min_normal(), format.min_normal() * ulp,
                          format.min_normal() * (1 - ulp), 1 + ulp, 1 - ulp / 2});
    case 2:
      return random.Pick({0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 0.5 - ulp / 4, 0.5 / ulp + 0.5});
    case 3:
      // Where integers and narrower floats end.
      return std::ldexp(1, random.Pick({7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64})) +
             random.Pick({-16.0, -1.0, -0.5, 0.0, 0.0, 1.0, 3.0});
    case 4:
      return 100 * random.Fraction();
    default: {
      const int64_t exponent = random.Between(format.min_exponent - 4, -format.min_exponent);
      return std::ldexp(1 + random.Fraction(), static_cast<int>(exponent));
    }
  }
}

uint64_t EdgeInteger(DataType type, Random& random) {
  const uint64_t power = uint64_t{1} << (random.OneIn(2) ? type.bits - 1 : random.Below(type.bits));
  const uint64_t centre = random.Pick<uint64_t>({0, 0, power, power, 0 - power, type.bits});
  return centre + random.Pick({-1, -1, 0, 0, 1, 2});
}

template <typename Draw>
void Fill(const Tensor& tensor, Draw draw) {
  const int bytes = tensor.type().bytes();
  // A large tensor repeats itself, with a prime period that a wrong stride is unlikely to match.
  constexpr int64_t kPeriod = 2097143;
  const int64_t size = tensor.size();
  std::byte* data = tensor.host_data();
  for (int64_t i = 0; i < std::min(size, kPeriod); ++i) {
    const uint64_t bits = draw(i);
    std::memcpy(data + i * bytes, &bits, bytes);
  }
  for (int64_t i = kPeriod; i < size; i += kPeriod) {
    std::memcpy(data + i * bytes, data, std::min(size - i, kPeriod) * bytes);
  }
}

}  // namespace

uint64_t DrawValue(DataType type, InputStyle style, Random& random) {
  if (style == InputStyle::kSmallIntegers) {
    const int64_t value = type.is_unsigned() ? random.Below(8) : random.Between(-3, 4);
    return type.is_float() ? FloatBits(static_cast<double>(value), type)
                           : interp::Wrap(value, type);
  }
  const bool is_edge = style == InputStyle::kEdges;
  if (!type.is_float()) {
    return interp::Wrap(is_edge ? EdgeInteger(type, random) : random.Bits(), type);
  }
  const double magnitude = is_edge ? EdgeMagnitude(type, random) : 2 * random.Fraction();
  return FloatBits(random.OneIn(2) ? -magnitude : magnitude, type);
}

uint64_t DrawIndex(DataType type, int64_t limit, Random& random) {
  if (type.is_float()) return FloatBits(static_cast<double>(random.Below(256)) / 256, type);
  const interp::Int128 count = interp::IntRange::OfType(type).high + 1;
  return random.Below(static_cast<int64_t>(std::clamp<interp::Int128>(limit, 1, count)));
}

void FillWithValues(const Tensor& tensor, InputStyle style, Random& random) {
  const DataType type = tensor.type();
  if (style != InputStyle::kEdges) {
    return Fill(tensor, [&](int64_t) { return DrawValue(type, style, random); });
  }
  // Edges come in stretches, or one NaN in every row would hide all else from a fold.
  constexpr int64_t kStretch = 32;
  int64_t edges_in_16 = 12;
  Fill(tensor, [&](int64_t i) {
    if (i > 0 && i % kStretch == 0) edges_in_16 = random.Pick({0, 1, 12, 12});
    return DrawValue(type, random.Below(16) < edges_in_16 ? style : InputStyle::kRandom, random);
  });
}

void FillWithIndices(const Tensor& tensor, int64_t limit, Random& random) {
  Fill(tensor, [&](int64_t) { return DrawIndex(tensor.type(), limit, random); });
}

void FillWithPattern(const Tensor& tensor) {
  const DataType type = tensor.type();
  Fill(tensor, [&](int64_t i) {
    const int64_t value = 77 + i % 43;
    return type.is_float() ? FloatBits(-0.5 - static_cast<double>(value), type)
                           : interp::Wrap(value, type);
  });
}

}  // namespace codegen
