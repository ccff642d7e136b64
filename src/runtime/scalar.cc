#include <fmt/core.h>

#include <cmath>
#include <optional>

#include "codegen/runtime/tensor.h"
#include "codegen/support/error.h"
#include "runtime/integer_to_float.h"
#include "support/float_bits.h"

namespace codegen {
namespace {

// An integer in -2^63..2^64.
struct WideInteger {
  uint64_t bits;
  bool negative;
};

std::optional<WideInteger> AsInteger(const Scalar::Value& value) {
  if (const auto* number = std::get_if<uint64_t>(&value)) return WideInteger{*number, false};
  if (const auto* number = std::get_if<int64_t>(&value)) {
    return WideInteger{static_cast<uint64_t>(*number), *number < 0};
  }
  const double number = std::get<double>(value);
  if (number != std::trunc(number) || number < -0x1p63 || number >= 0x1p64) return std::nullopt;
  if (number < 0) return WideInteger{static_cast<uint64_t>(static_cast<int64_t>(number)), true};
  return WideInteger{static_cast<uint64_t>(number), false};
}

bool Fits(WideInteger number, DataType type) {
  if (type.is_bool()) return number.bits <= 1;
  const auto value = static_cast<int64_t>(number.bits);
  return WrapToType(value, type) == value && number.negative == (type.is_signed() && value < 0);
}

}  // namespace

uint64_t Scalar::BitsAs(DataType type) const {
  if (type.is_float() && std::holds_alternative<double>(value_)) {
    return FloatToBits(std::get<double>(value_), type);
  }
  const std::optional<WideInteger> number = AsInteger(value_);
  if (type.is_float()) return IntegerToFloatBits(number->bits, number->negative, type);
  if (!number || !Fits(*number, type)) {
    throw Error(fmt::format("{} does not fit in {}", ToString(), type.ToString()));
  }
  return number->bits;
}

std::string Scalar::ToString() const {
  return std::visit([](auto number) { return fmt::format("{}", number); }, value_);
}

}  // namespace codegen
