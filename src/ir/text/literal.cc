#include "ir/text/literal.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include "codegen/ir/make.h"
#include "support/float_bits.h"

namespace codegen::text {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
// Larger unsigned constants are nearly always masks or bit patterns.
constexpr uint64_t kLargestDecimalUnsigned = 0xffff;

struct Number {
  explicit Number(std::string_view text) : is_negative(text.starts_with('-')) {
    digits = text.substr(is_negative ? 1 : 0);
    is_hex = digits.starts_with("0x") || digits.starts_with("0X");
    if (is_hex) digits.remove_prefix(2);
  }

  bool is_negative;
  bool is_hex;
  std::string_view digits;
};

template <typename T, typename Format>
std::optional<T> Read(std::string_view digits, Format format) {
  T value{};
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, format);
  return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

std::optional<int64_t> ReadInteger(const Number& number, DataType type) {
  const auto magnitude = Read<uint64_t>(number.digits, number.is_hex ? 16 : 10);
  const uint64_t all_bits = ~uint64_t{0} >> (64 - type.bits);
  // Hex spells the bits of a fixed width, the sign bit among them.
  const bool has_sign_bit = type.is_index() || (type.is_signed() && !number.is_hex);
  uint64_t limit = has_sign_bit ? all_bits / 2 : all_bits;
  if (number.is_negative) limit = type.is_signed() ? all_bits / 2 + 1 : 0;
  if (!magnitude || *magnitude > limit) return std::nullopt;
  return static_cast<int64_t>(number.is_negative ? 0 - *magnitude : *magnitude);
}

std::optional<double> ReadNan(std::string_view text, DataType type) {
  if (text == "nan") return kNan;
  const Number number(text.substr(4, text.size() - 5));
  const auto bits = Read<uint64_t>(number.digits, number.is_hex ? 16 : 10);
  if (!bits || *bits > ~uint64_t{0} >> (64 - type.bits)) return std::nullopt;
  const double value = FloatFromBits(*bits, type);
  return std::isnan(value) ? std::optional(value) : std::nullopt;
}

std::optional<double> ReadMagnitude(const Number& number, DataType type) {
  if (number.digits == "inf") return std::numeric_limits<double>::infinity();
  if (number.digits.starts_with("nan")) return ReadNan(number.digits, type);
  const auto format = number.is_hex ? std::chars_format::hex : std::chars_format::general;
  // Reading f32 directly avoids rounding twice.
  const std::optional<double> value =
      type == kF32 ? std::optional<double>(Read<float>(number.digits, format))
                   : Read<double>(number.digits, format);
  if (value) return std::isinf(RoundToType(*value, type)) ? std::nullopt : value;
  const auto wide = Read<long double>(number.digits, format);
  if (wide && *wide < 1) return static_cast<double>(*wide);
  return std::nullopt;
}

// For f16 and bf16: the number with the fewest digits that rounds to `value`.
double Shorten(double value, DataType type) {
  for (int digits = 1; digits < std::numeric_limits<float>::max_digits10; ++digits) {
    const std::string text = fmt::format("{:.{}g}", value, digits);
    const auto shorter = Read<double>(text, std::chars_format::general);
    if (shorter && RoundToType(*shorter, type) == value) return *shorter;
  }
  return value;
}

std::string FormatFloat(double value, DataType type) {
  if (std::isnan(value)) {
    const uint64_t bits = FloatToBits(value, type);
    if (bits == FloatToBits(kNan, type)) return "nan";
    return bits == FloatToBits(-kNan, type) ? "-nan" : fmt::format("nan({:#x})", bits);
  }
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  const bool is_small_integer = value == std::trunc(value) && std::fabs(value) < 1e5;
  if (type.bits == 16 && !is_small_integer) value = Shorten(value, type);
  const std::string text =
      type == kF32 ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
  return IsFloatLiteral(text) ? text : text + ".0";
}

}  // namespace

bool IsFloatLiteral(std::string_view text) {
  const Number number(text);
  return number.digits.find_first_of(number.is_hex ? ".pP" : ".eEn") != std::string_view::npos;
}

Expr MakeLiteral(std::string_view text, DataType type, const SourceLocation& at) {
  const Number number(text);
  if (type.is_bool()) throw SourceError(at, "expected a bool, not a number");
  if (type.is_float()) {
    if (const auto value = ReadMagnitude(number, type)) {
      return MakeFloat(type, number.is_negative ? -*value : *value, at);
    }
  } else if (IsFloatLiteral(text)) {
    throw SourceError(at, fmt::format("{:.40} is a float, but its context is {}; add a cast", text,
                                      type.ToString()));
  } else if (const auto value = ReadInteger(number, type)) {
    return MakeInt(type, *value, at);
  }
  throw SourceError(at, fmt::format("{:.40} does not fit {}", text, type.ToString()));
}

std::string FormatLiteral(const Expr& constant) {
  const DataType type = constant.type();
  if (const auto* real = constant.As<FloatImmNode>()) return FormatFloat(real->value, type);
  const int64_t value = constant.As<IntImmNode>()->value;
  if (type.is_bool()) return value != 0 ? "true" : "false";
  const auto bits = static_cast<uint64_t>(value);
  if (type.is_unsigned() && bits > kLargestDecimalUnsigned) return fmt::format("{:#x}", bits);
  return fmt::format("{}", value);
}

}  // namespace codegen::text
