#include "runtime/opencl/image.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "codegen/support/error.h"
#include "runtime/opencl/conventions.h"

namespace codegen::opencl {
namespace {

struct Channel {
  cl_channel_type code;
  DataType type;
};

// Kernels use the first of each type. The normalized ones are only ever a caller's.
constexpr Channel kChannels[] = {
    {CL_FLOAT, kF32},          {CL_HALF_FLOAT, kF16},     {CL_SIGNED_INT8, kI8},
    {CL_SIGNED_INT16, kI16},   {CL_SIGNED_INT32, kI32},   {CL_UNSIGNED_INT8, kU8},
    {CL_UNSIGNED_INT16, kU16}, {CL_UNSIGNED_INT32, kU32}, {CL_UNORM_INT8, kU8},
    {CL_UNORM_INT16, kU16},    {CL_SNORM_INT8, kI8},      {CL_SNORM_INT16, kI16},
};

using Triple = std::array<size_t, 3>;

// Calls `copy(origin, region, offset in bytes)` for the whole rows, and then for a partial one.
template <typename Copy>
void ForEachRectangle(const ImageShape& shape, const Copy& copy) {
  const size_t rows = shape.texels / shape.width;
  const size_t rest = shape.texels % shape.width;
  const size_t row_bytes = shape.bytes() / shape.texels * shape.width;
  if (rows > 0) copy(Triple{0, 0, 0}, Triple{shape.width, rows, 1}, size_t{0});
  if (rest > 0) copy(Triple{0, rows, 0}, Triple{rest, 1, 1}, rows * row_bytes);
}

}  // namespace

ImageShape ImageShape::Of(const KernelParam& param, const KernelArgument& argument) {
  const auto* channel = std::ranges::find(kChannels, param.type, &Channel::type);
  if (channel == std::end(kChannels)) {
    throw Error(fmt::format("OpenCL has no image of {}", param.type.ToString()));
  }
  // An empty buffer is never accessed, but its argument must still be an image.
  if (argument.elements == 0) return {channel->code, 1, 0};
  const int64_t texels = (argument.elements + 3) / 4;
  const int64_t width =
      param.storage == Storage::kImage ? argument.image_width : std::min(texels, kFoldWidth);
  return {channel->code, static_cast<size_t>(width), static_cast<size_t>(texels)};
}

size_t ImageShape::bytes() const { return texels * 4 * TypeOfChannel(channel).value().bytes(); }

std::optional<DataType> TypeOfChannel(cl_channel_type channel) {
  const auto* found = std::ranges::find(kChannels, channel, &Channel::code);
  return found == std::end(kChannels) ? std::nullopt : std::optional(found->type);
}

Owned<cl_mem> CreateImage(const Queue& queue, const ImageShape& shape) {
  const auto limit = static_cast<size_t>(queue.device.max_image_side);
  if (std::max(shape.width, shape.height()) > limit) {
    throw UnsupportedError(
        "large images",
        fmt::format("an image of {} x {} texels is beyond {}, whose limit is {} a side",
                    shape.width, shape.height(), queue.device.info.name, limit));
  }
  const cl_image_format format = {CL_RGBA, shape.channel};
  cl_image_desc description = {};
  description.image_type = CL_MEM_OBJECT_IMAGE2D;
  description.image_width = shape.width;
  description.image_height = std::max<size_t>(shape.height(), 1);
  return Create("allocate an image", Cl().CreateImage, queue.context.get(), CL_MEM_READ_WRITE,
                &format, &description, nullptr);
}

void CopyBufferToImage(const Queue& queue, cl_mem buffer, cl_mem image, const ImageShape& shape) {
  if (shape.texels == 0) return;
  ForEachRectangle(shape, [&](const Triple& origin, const Triple& region, size_t offset) {
    Check(Cl().EnqueueCopyBufferToImage(queue.commands.get(), buffer, image, offset, origin.data(),
                                        region.data(), 0, nullptr, nullptr),
          "copy a buffer to an image");
  });
}

void CopyImageToBuffer(const Queue& queue, cl_mem image, cl_mem buffer, const ImageShape& shape) {
  if (shape.texels == 0) return;
  ForEachRectangle(shape, [&](const Triple& origin, const Triple& region, size_t offset) {
    Check(Cl().EnqueueCopyImageToBuffer(queue.commands.get(), image, buffer, origin.data(),
                                        region.data(), offset, 0, nullptr, nullptr),
          "copy an image to a buffer");
  });
}

void CopyImage(const Queue& queue, cl_mem from, cl_mem to, const ImageShape& shape) {
  if (shape.texels == 0) return;
  const Triple origin = {0, 0, 0};
  const Triple region = {shape.width, shape.height(), 1};
  Check(Cl().EnqueueCopyImage(queue.commands.get(), from, to, origin.data(), origin.data(),
                              region.data(), 0, nullptr, nullptr),
        "copy an image");
}

}  // namespace codegen::opencl
