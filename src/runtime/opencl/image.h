#pragma once

#include <cstdint>
#include <optional>

#include "runtime/opencl/queue.h"

namespace codegen::opencl {

// A 2-D RGBA image that holds the first `texels` of some memory, row by row.
struct ImageShape {
  cl_channel_type channel = 0;
  size_t width = 0;
  size_t texels = 0;

  // The image through which a kernel sees an argument.
  static ImageShape Of(const KernelParam& param, const KernelArgument& argument);

  size_t height() const { return (texels + width - 1) / width; }
  size_t bytes() const;

  friend bool operator==(const ImageShape&, const ImageShape&) = default;
};

// The element type that has the same bytes as a channel, if there is one.
std::optional<DataType> TypeOfChannel(cl_channel_type channel);

// Throws UnsupportedError if the shape is beyond the device's limit.
Owned<cl_mem> CreateImage(const Queue& queue, const ImageShape& shape);

// These enqueue a copy of the shape's bytes.
void CopyBufferToImage(const Queue& queue, cl_mem buffer, cl_mem image, const ImageShape& shape);
void CopyImageToBuffer(const Queue& queue, cl_mem image, cl_mem buffer, const ImageShape& shape);
void CopyImage(const Queue& queue, cl_mem from, cl_mem to, const ImageShape& shape);

}  // namespace codegen::opencl
