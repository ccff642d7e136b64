#pragma once

// Conversions between element types, whose results are the same bits on every target.

#include <cstdint>

#include "codegen/ir/nodes.h"

namespace codegen::ops {

enum class Rounding : uint8_t { kNearestAway, kNearestEven, kTowardZero };

// An f32 or f64 as an integer of `type`: rounded, then saturated. NaN gives 0.
Expr RoundToInteger(DataType type, const Expr& value, Rounding rounding);

enum class Scaling : uint8_t { kNone, kPerTensor, kPerChannel };

// How a tensor stands for real numbers: real = (stored - zero point) * scale. Only an integer of up
// to 32 bits can have a scale, and only one with a scale can have a zero point.
struct Encoding {
  DataType type;
  Scaling scaling = Scaling::kNone;
  bool has_zero_point = false;
};

// convert(x, [x_scale, [x_zero_point]], [y_scale, [y_zero_point]], out y). The tensors have shape
// [n]. If either side is scaled per channel they have [outer, channels, inner], and that side's
// f32 scale and i32 zero point have [channels]. `rounding` applies where `to` is an integer.
LoweredFunc ConvertType(const Encoding& from, const Encoding& to,
                        Rounding rounding = Rounding::kNearestAway);

}  // namespace codegen::ops
