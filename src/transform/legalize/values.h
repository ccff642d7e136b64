#pragma once

// Shorthand for the expressions that legalization builds.

#include <functional>
#include <optional>
#include <vector>

#include "codegen/ir/make.h"

namespace codegen::legalize {

using Exprs = std::vector<Expr>;

// The integer type with the width and lanes of `type`.
constexpr DataType UnsignedOf(DataType type) { return {TypeCode::kUInt, type.bits, type.lanes}; }
constexpr DataType SignedOf(DataType type) { return {TypeCode::kInt, type.bits, type.lanes}; }
constexpr bool IsHalfFloat(DataType type) { return type.is_float() && type.bits == 16; }
constexpr bool IsFixedInteger(DataType type) { return type.is_integer() && !type.is_index(); }

// A constant with the type and lanes of `like`.
template <typename T>
Expr ConstantLike(const Expr& like, T value) {
  return MakeConstant(like.type(), value);
}

// The value of a float constant, broadcast or not.
std::optional<double> AsFloat(const Expr& expr);

// A value's bits as an unsigned integer of its width, and back. A bool is a u8.
Expr ToBits(const Expr& value);
Expr FromBits(DataType type, const Expr& bits);

// 1 where `condition` holds, else 0.
Expr OneIf(const Expr& condition, DataType type);

// 0, 1, ... over the lanes of `type`.
Expr LaneNumbers(DataType type);

// The vector whose lane i is lane `source(i)` of `value`.
Expr PickLanes(const Expr& value, int lanes, const std::function<int(int)>& source);

// `base + offset`, with constants folded.
Expr AddConstant(const Expr& base, int64_t offset);

// The first index of a vector of consecutive indices, else null.
Expr DenseBase(const Expr& index);

// Whether a value or an allocation in `func` has a type that `wanted` accepts.
bool UsesType(const LoweredFunc& func, const std::function<bool(DataType)>& wanted);

}  // namespace codegen::legalize
