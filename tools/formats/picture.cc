#include "formats/picture.h"

#include <fmt/core.h>
#include <stb_image.h>
#include <stb_image_write.h>

#include <climits>
#include <cstring>
#include <memory>

#include "codegen/support/error.h"
#include "formats/orientation.h"

namespace codegen::cli {
namespace {

constexpr int kJpegQuality = 95;
constexpr int kMaxJpegSide = 65535;
// stb counts the encoded bytes in an int, and doubles its buffer as it grows.
constexpr int64_t kMaxEncodedBytes = INT_MAX / 4;

struct Dimensions {
  int width;
  int height;
  int channels;
};

Dimensions DimensionsOf(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  const bool has_picture_shape = shape.size() == 2 || (shape.size() == 3 && shape[2] <= 4);
  if (tensor.type() != kU8 || !has_picture_shape || tensor.size() == 0) {
    throw Error(fmt::format("a picture is a non-empty u8[h, w] or u8[h, w, 1 to 4], not {}",
                            tensor.Describe()));
  }
  if (tensor.bytes() > kMaxEncodedBytes) {
    throw Error(fmt::format("{} is too large for a picture; use .npy", tensor.Describe()));
  }
  return {static_cast<int>(shape[1]), static_cast<int>(shape[0]),
          shape.size() == 2 ? 1 : static_cast<int>(shape[2])};
}

void AppendTo(void* text, void* data, int size) {
  static_cast<std::string*>(text)->append(static_cast<const char*>(data), size);
}

}  // namespace

bool IsPicture(std::string_view bytes) {
  return bytes.starts_with("\x89PNG") || bytes.starts_with("\xff\xd8\xff");
}

Tensor DecodePicture(std::string_view bytes, const PixelFormat& format) {
  if (bytes.size() > INT_MAX) throw Error("it is too large for a picture");
  const auto* data = reinterpret_cast<const stbi_uc*>(bytes.data());
  const int length = static_cast<int>(bytes.size());
  Dimensions size{};
  const auto load = [&](auto function) -> void* {
    return function(data, length, &size.width, &size.height, &size.channels, format.channels);
  };
  const std::unique_ptr<void, void (*)(void*)> pixels(
      format.is_16_bit ? load(stbi_load_16_from_memory) : load(stbi_load_from_memory),
      stbi_image_free);
  if (!pixels) {
    const char* reason = stbi_failure_reason();
    throw Error(fmt::format("it is a damaged or unsupported picture ({})",
                            reason != nullptr && *reason != '\0' ? reason : "cut short"));
  }
  Shape shape = {size.height, size.width};
  if (format.has_channel_axis)
    shape.push_back(format.channels > 0 ? format.channels : size.channels);
  Tensor tensor = Tensor::Empty(format.is_16_bit ? kU16 : kU8, shape);
  std::memcpy(tensor.host_data(), pixels.get(), tensor.bytes());
  return Upright(tensor, ExifOrientation(bytes));
}

std::string EncodePng(const Tensor& tensor) {
  const auto [width, height, channels] = DimensionsOf(tensor);
  std::string bytes;
  if (stbi_write_png_to_func(AppendTo, &bytes, width, height, channels, tensor.host_data(), 0) ==
      0) {
    throw Error("out of memory");
  }
  return bytes;
}

std::string EncodeJpeg(const Tensor& tensor) {
  const auto [width, height, channels] = DimensionsOf(tensor);
  std::string bytes;
  if (width > kMaxJpegSide || height > kMaxJpegSide ||
      stbi_write_jpg_to_func(AppendTo, &bytes, width, height, channels, tensor.host_data(),
                             kJpegQuality) == 0) {
    throw Error(fmt::format("{} is too large for JPEG", tensor.Describe()));
  }
  return bytes;
}

}  // namespace codegen::cli
