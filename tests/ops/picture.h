#pragma once

// Where each format puts an element, written out apart from the library's own maps.

#include <cstdint>
#include <string>

#include "codegen/ops/format.h"
#include "codegen/testing/check.h"

namespace codegen::ops {

struct Picture {
  int64_t batch = 0;
  int64_t channels = 0;
  int64_t height = 0;
  int64_t width = 0;

  int64_t blocks() const { return (channels + 3) / 4; }

  Shape ShapeIn(Format format) const {
    if (format == Format::kNCHW) return {batch, channels, height, width};
    if (format == Format::kNHWC) return {batch, height, width, channels};
    if (format == Format::kNC4HW4) return {blocks(), batch, height, width, 4};
    if (format == Format::kNHWCD4) return {batch, height, blocks(), width, 4};
    return {batch * height, blocks() * width, 4};
  }

  int64_t Offset(Format format, int64_t n, int64_t c, int64_t h, int64_t w) const {
    if (format == Format::kNCHW) return ((n * channels + c) * height + h) * width + w;
    if (format == Format::kNHWC) return ((n * height + h) * width + w) * channels + c;
    if (format == Format::kNC4HW4)
      return (((c / 4 * batch + n) * height + h) * width + w) * 4 + c % 4;
    // An image has the bytes of NHWCD4.
    return (((n * height + h) * blocks() + c / 4) * width + w) * 4 + c % 4;
  }

  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (int64_t n = 0; n < batch; ++n) {
      for (int64_t c = 0; c < channels; ++c) {
        for (int64_t h = 0; h < height; ++h) {
          for (int64_t w = 0; w < width; ++w) visit(n, c, h, w);
        }
      }
    }
  }

  Sizes sizes() const {
    return {{"batch", batch}, {"channels", channels}, {"height", height}, {"width", width}};
  }

  // With the sizes that a packed input hides.
  Arguments With(Arguments arguments) const {
    for (const auto& [name, size] : sizes()) arguments.emplace(name, size);
    return arguments;
  }

  // From those sizes if they are arguments, and else from the plain tensor x.
  static Picture Of(const Arguments& arguments, Format format_of_x) {
    if (arguments.contains("batch")) {
      const auto size = [&](const std::string& name) {
        return static_cast<int64_t>(std::get<Scalar>(arguments.at(name)).BitsAs(kIndex));
      };
      return {size("batch"), size("channels"), size("height"), size("width")};
    }
    const Shape& x = std::get<Tensor>(arguments.at("x")).shape();
    return format_of_x == Format::kNCHW ? Picture{x[0], x[1], x[2], x[3]}
                                        : Picture{x[0], x[3], x[1], x[2]};
  }
};

}  // namespace codegen::ops
