#include "codegen/support/data_type.h"

#include <fmt/core.h>

#include <charconv>

namespace codegen {
namespace {

std::string ElementName(DataType type) {
  switch (type.code) {
    case TypeCode::kBool:
      return "bool";
    case TypeCode::kIndex:
      return "index";
    case TypeCode::kInt:
      return fmt::format("i{}", type.bits);
    case TypeCode::kUInt:
      return fmt::format("u{}", type.bits);
    case TypeCode::kFloat:
      return fmt::format("f{}", type.bits);
    case TypeCode::kBFloat:
      return fmt::format("bf{}", type.bits);
  }
  return "?";
}

std::optional<DataType> Match(std::string_view name, DataType element) {
  const std::string prefix = ElementName(element);
  if (!name.starts_with(prefix)) return std::nullopt;
  name.remove_prefix(prefix.size());
  if (name.empty()) return element;
  if (name.size() < 2 || name[0] != 'x' || name[1] == '0') return std::nullopt;
  int lanes = 0;
  const char* end = name.data() + name.size();
  if (std::from_chars(name.data() + 1, end, lanes).ptr != end) return std::nullopt;
  if (lanes < 2 || lanes > kMaxLanes) return std::nullopt;
  return element.WithLanes(lanes);
}

}  // namespace

std::string DataType::ToString() const {
  return is_vector() ? fmt::format("{}x{}", ElementName(*this), lanes) : ElementName(*this);
}

std::optional<DataType> DataType::FromString(std::string_view name) {
  for (const DataType element : kTensorTypes) {
    if (auto type = Match(name, element)) return type;
  }
  return Match(name, kIndex);
}

}  // namespace codegen
