#pragma once

// Conversions between a tensor and RGBA8 pixels: u8[batch * height, pitch, 4], of which each row
// uses the first `width`.

#include <array>

#include "codegen/ops/conversion.h"
#include "codegen/ops/format.h"

namespace codegen::ops {

struct SurfaceOptions {
  // Channel c of the tensor is byte order[c] of a pixel, so {2, 1, 0, 3} swaps red and blue.
  std::array<int, 4> order = {0, 1, 2, 3};
  // tensor[c] = (byte - mean[c]) * scale[c]. Writing a surface inverts this.
  std::array<float, 4> mean = {0, 0, 0, 0};
  std::array<float, 4> scale = {1, 1, 1, 1};
  // For writing.
  Rounding rounding = Rounding::kNearestEven;
  // Storage::kImage for a texture.
  Storage storage = Storage::kLinear;
};

// from_surface(surface, out y, batch, channels, height, width), for 1 to 4 channels.
LoweredFunc FromSurface(DataType type, Format format, const SurfaceOptions& options = {});

// to_surface(x, out surface), with the four sizes as arguments too if `format` is packed. Missing
// channels become 0, and the fourth 255. Pixels beyond the width keep their values.
LoweredFunc ToSurface(DataType type, Format format, const SurfaceOptions& options = {});

}  // namespace codegen::ops
