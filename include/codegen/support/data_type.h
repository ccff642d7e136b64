#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace codegen {

enum class TypeCode : uint8_t { kBool, kInt, kUInt, kFloat, kBFloat, kIndex };

// A scalar type, or a vector of `lanes` of them. In memory a bool is one byte, 0 or 1.
struct DataType {
  TypeCode code = TypeCode::kBool;
  uint8_t bits = 8;
  uint16_t lanes = 1;

  constexpr bool is_bool() const { return code == TypeCode::kBool; }
  constexpr bool is_index() const { return code == TypeCode::kIndex; }
  constexpr bool is_unsigned() const { return code == TypeCode::kUInt; }
  // i8 to i64, and index.
  constexpr bool is_signed() const { return code == TypeCode::kInt || is_index(); }
  constexpr bool is_integer() const { return is_signed() || is_unsigned(); }
  // f16, bf16, f32 and f64.
  constexpr bool is_float() const { return code == TypeCode::kFloat || code == TypeCode::kBFloat; }
  constexpr bool is_vector() const { return lanes > 1; }
  constexpr int bytes() const { return bits / 8 * lanes; }
  constexpr DataType WithLanes(int count) const {
    return {code, bits, static_cast<uint16_t>(count)};
  }
  constexpr DataType element() const { return WithLanes(1); }

  // The IR's spelling: "f32", "index", "u8x4".
  std::string ToString() const;
  static std::optional<DataType> FromString(std::string_view name);

  friend constexpr auto operator<=>(DataType, DataType) = default;
};

inline constexpr int kMaxLanes = 64;
inline constexpr int kMaxRank = 16;

inline constexpr DataType kBool{TypeCode::kBool, 8};
inline constexpr DataType kI8{TypeCode::kInt, 8};
inline constexpr DataType kI16{TypeCode::kInt, 16};
inline constexpr DataType kI32{TypeCode::kInt, 32};
inline constexpr DataType kI64{TypeCode::kInt, 64};
inline constexpr DataType kU8{TypeCode::kUInt, 8};
inline constexpr DataType kU16{TypeCode::kUInt, 16};
inline constexpr DataType kU32{TypeCode::kUInt, 32};
inline constexpr DataType kU64{TypeCode::kUInt, 64};
inline constexpr DataType kF16{TypeCode::kFloat, 16};
inline constexpr DataType kBF16{TypeCode::kBFloat, 16};
inline constexpr DataType kF32{TypeCode::kFloat, 32};
inline constexpr DataType kF64{TypeCode::kFloat, 64};
inline constexpr DataType kIndex{TypeCode::kIndex, 64};

// Every type that a tensor can hold.
inline constexpr DataType kTensorTypes[] = {kBool, kI8,  kI16, kI32,  kI64, kU8, kU16,
                                            kU32,  kU64, kF16, kBF16, kF32, kF64};

// What a function or a kernel does with a buffer.
enum class Access : uint8_t { kIn, kOut, kInOut };

// How a device holds a buffer. The elements and their order are the same in each.
enum class Storage : uint8_t {
  kLinear,
  // Four consecutive elements a texel (two of a 64-bit type), folded into 2-D by the device.
  kTexture,
  // A buffer of shape [height, width, 4] as an RGBA texture of exactly that size.
  kImage,
};

// A compute kernel writes anywhere. A fragment kernel's invocation writes only its own texel.
enum class KernelKind : uint8_t { kCompute, kFragment };

}  // namespace codegen
