#include "codegen/target/target.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "codegen/support/error.h"

namespace codegen {

TargetSpec TargetSpec::Parse(std::string_view text) {
  TargetSpec spec;
  const size_t colon = text.find(':');
  spec.backend = text.substr(0, colon);
  if (spec.backend.empty()) throw Error(fmt::format("the target '{}' names no backend", text));
  for (size_t start = colon; start != std::string_view::npos;) {
    const size_t comma = text.find(',', ++start);
    const std::string_view option = text.substr(start, comma - start);
    const size_t equals = option.find('=');
    if (equals == 0 || equals == std::string_view::npos || equals + 1 == option.size()) {
      throw Error(fmt::format("in the target '{}', '{}' is not name=value", text, option));
    }
    const std::string_view name = option.substr(0, equals);
    if (!spec.options.emplace(name, option.substr(equals + 1)).second) {
      throw Error(fmt::format("the target '{}' gives '{}' twice", text, name));
    }
    start = comma;
  }
  return spec;
}

std::string TargetSpec::ToString() const {
  std::string text = backend;
  for (const auto& [name, value] : options) {
    text += fmt::format("{}{}={}", text.size() == backend.size() ? ':' : ',', name, value);
  }
  return text;
}

void TargetSpec::ExpectOptions(const std::set<std::string>& known) const {
  for (const auto& [name, value] : options) {
    if (known.contains(name)) continue;
    if (known.empty()) throw Error(fmt::format("{} takes no options, not '{}'", backend, name));
    throw Error(fmt::format("{} has no option '{}'; its options are: {}", backend, name,
                            fmt::join(known, ", ")));
  }
}

std::string TargetSpec::Option(const std::string& name, const std::string& fallback) const {
  const auto found = options.find(name);
  return found == options.end() ? fallback : found->second;
}

std::string TargetSpec::Choice(const std::string& name, const std::string& fallback,
                               const std::set<std::string>& choices) const {
  const auto found = options.find(name);
  if (found == options.end()) return fallback;
  if (choices.contains(found->second)) return found->second;
  throw Error(fmt::format("the option '{}' of {} is one of {}, not '{}'", name, backend,
                          fmt::join(choices, ", "), found->second));
}

int64_t TargetSpec::Integer(const std::string& name, int64_t fallback) const {
  const auto found = options.find(name);
  if (found == options.end()) return fallback;
  const std::string& text = found->second;
  int64_t value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure == std::errc() && end == text.data() + text.size()) return value;
  throw Error(fmt::format("the option '{}' of {} is an integer, not '{}'", name, backend, text));
}

bool Target::HasBuiltin(std::string_view name, DataType type) const {
  return builtins.contains(std::string(name)) ||
         builtins.contains(fmt::format("{}.{}", name, type.element().ToString()));
}

void Target::Validate() const {
  const auto require = [&](bool holds, std::string_view rule) {
    if (holds) return;
    throw Error(fmt::format("the Target of '{}' contradicts itself: {}", spec.backend, rule));
  };
  const auto includes = [](const std::set<DataType>& all, const std::set<DataType>& some) {
    return std::includes(all.begin(), all.end(), some.begin(), some.end());
  };
  require(includes(types, {kBool, kI32, kU32, kF32}), "types must include bool, i32, u32 and f32");
  require(includes(storage_types, {kI32, kU32, kF32}),
          "storage_types must include i32, u32 and f32");
  require(includes(texture_types, {kU8, kU16, kU32}), "texture_types must include u8, u16 and u32");
  require(includes(types, atomic_types) && includes(storage_types, atomic_types),
          "atomic_types must be among types and storage_types");
  for (const auto& [with_sign, without] : {std::pair(kI8, kU8), {kI16, kU16}, {kI64, kU64}}) {
    require(HasType(with_sign) == HasType(without), "an integer width needs both signs");
  }
  require(!HasType(kF64) || (HasType(kI64) && storage_types.contains(kF64)),
          "f64 needs 64-bit integers and f64 storage");
  require(
      HasType(kU16) || includes(storage_types, {kI16, kU16}) || !(HasType(kF16) || HasType(kBF16)),
      "arithmetic on f16 or bf16 needs 16-bit integers");
  require(max_lanes >= 1 && max_lanes <= kMaxLanes && std::has_single_bit(unsigned(max_lanes)),
          "max_lanes must be a power of two up to 64");
  require(vector_bytes == 0 || (vector_bytes >= 8 && std::has_single_bit(unsigned(vector_bytes))),
          "vector_bytes must be 0, or a power of two from 8");
  require(max_lanes > 1 || !(vector_bytes > 0 || vector_arithmetic || masked_access),
          "vector capabilities need max_lanes above 1");
  require(fragments == FragmentUse::kNever ||
              (max_lanes >= 4 && max_texture_inputs > 1 && max_texture_outputs > 0),
          "fragment kernels need four lanes, and textures to read and write");
  require(max_group_size >= 1 && max_groups >= 1 && shared_bytes >= 0,
          "the limits of a launch must be positive");
  require(subgroup_size == 0 ||
              (std::has_single_bit(unsigned(subgroup_size)) && subgroup_size <= max_group_size),
          "subgroup_size must be a power of two within max_group_size");
  require(max_loop_trips == 0 || max_loop_trips >= 4096, "max_loop_trips must be 0, or from 4096");
}

}  // namespace codegen
