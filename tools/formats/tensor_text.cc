#include "formats/tensor_text.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace codegen::cli {
namespace {

constexpr int64_t kMaxWholeElements = 1000;
constexpr int64_t kShownAtEachEnd = 3;

float HalfToFloat(uint64_t bits) {
  const auto exponent = static_cast<int>(bits >> 10 & 0x1f);
  const auto fraction = static_cast<float>(bits & 0x3ff);
  float magnitude =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 0x1f) magnitude = fraction == 0 ? std::numeric_limits<float>::infinity() : NAN;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

std::string FormatFloat(auto value) { return std::isnan(value) ? "nan" : fmt::format("{}", value); }

std::string FormatElement(const std::byte* element, DataType type) {
  uint64_t bits = 0;
  std::memcpy(&bits, element, type.bytes());
  if (type.is_bool()) return bits != 0 ? "true" : "false";
  if (type.is_unsigned()) return std::to_string(bits);
  const int spare = 64 - type.bits;
  if (type.is_signed()) return std::to_string(static_cast<int64_t>(bits << spare) >> spare);
  if (type == kF64) return FormatFloat(std::bit_cast<double>(bits));
  if (type == kF16) return FormatFloat(HalfToFloat(bits));
  return FormatFloat(std::bit_cast<float>(static_cast<uint32_t>(bits << (32 - type.bits))));
}

std::string FormatFrom(const Tensor& tensor, int axis, int64_t offset) {
  if (axis == tensor.rank()) {
    return FormatElement(tensor.host_data() + offset * tensor.type().bytes(), tensor.type());
  }
  const int64_t extent = tensor.shape()[axis];
  const bool is_cut = tensor.size() > kMaxWholeElements && extent > 2 * kShownAtEachEnd;
  const std::string separator =
      axis + 1 == tensor.rank() ? ", " : ",\n" + std::string(axis + 1, ' ');
  std::string text = "[";
  for (int64_t i = 0; i < extent; ++i) {
    if (i > 0) text += separator;
    if (is_cut && i == kShownAtEachEnd) {
      text += "..." + separator;
      i = extent - kShownAtEachEnd;
    }
    text += FormatFrom(tensor, axis + 1, offset + i * tensor.strides()[axis]);
  }
  return text + "]";
}

}  // namespace

std::string FormatTensor(const Tensor& tensor) {
  return tensor.size() == 0 ? "[]" : FormatFrom(tensor, 0, 0);
}

}  // namespace codegen::cli
