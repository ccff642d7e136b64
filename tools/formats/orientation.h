#pragma once

// A camera stores the pixels as its sensor lay, and says in an EXIF tag how to turn them.

#include <string_view>

#include "codegen/runtime/tensor.h"

namespace codegen::cli {

// From 1 (upright) to 8. It is 1 where `bytes` are not a JPEG file with such a tag.
int ExifOrientation(std::string_view bytes);

// The dense picture `stored`, turned and mirrored as a viewer would show it.
Tensor Upright(const Tensor& stored, int orientation);

}  // namespace codegen::cli
