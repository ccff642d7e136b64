#pragma once

// The ways in which a tensor of shape (N, C, H, W) lies in memory.

#include <cstdint>
#include <string_view>
#include <vector>

#include "codegen/ir/nodes.h"

namespace codegen::ops {

// With CB = ceil(C / 4). The last three are packed: their lanes beyond C hold zero.
enum class Format : uint8_t {
  kNCHW,    // Row-major, which also serves tensors of other ranks.
  kNHWC,    // [N, H, W, C]
  kNC4HW4,  // [CB, N, H, W, 4]
  kNHWCD4,  // [N, H, CB, W, 4]
  kImage,   // [N * H, CB * W, 4], as an RGBA image
};

inline constexpr Format kFormats[] = {Format::kNCHW, Format::kNHWC, Format::kNC4HW4,
                                      Format::kNHWCD4, Format::kImage};

std::string_view NameOf(Format format);
constexpr bool IsPacked(Format format) { return format >= Format::kNC4HW4; }

// These two throw Error if the format needs four extents and `shape` has another number.
// The map for a buffer of your own function.
Layout LayoutOf(Format format, const std::vector<Expr>& shape);
// The shape of the Tensor that holds it.
std::vector<int64_t> PhysicalShape(Format format, const std::vector<int64_t>& shape);

// convert_layout(x, out y), over the sizes batch, channels, height and width. If `from` is packed,
// those four are arguments too.
LoweredFunc ConvertLayout(DataType type, Format from, Format to);

}  // namespace codegen::ops
