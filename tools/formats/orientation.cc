#include "formats/orientation.h"

#include <cstring>
#include <utility>

namespace codegen::cli {
namespace {

// 0 beyond the end, so that damaged metadata reads as none.
size_t NumberAt(std::string_view bytes, size_t at, size_t width, bool is_big_endian = true) {
  if (at + width > bytes.size()) return 0;
  size_t number = 0;
  for (size_t i = 0; i < width; ++i) {
    number = number << 8 | static_cast<uint8_t>(bytes[at + (is_big_endian ? i : width - 1 - i)]);
  }
  return number;
}

// The TIFF structure in the EXIF segment, or nothing.
std::string_view FindExif(std::string_view jpeg) {
  constexpr size_t kStartOfImage = 0xffd8;
  constexpr size_t kStartOfScan = 0xffda;
  constexpr std::string_view kSignature("Exif\0\0", 6);
  if (NumberAt(jpeg, 0, 2) != kStartOfImage) return {};
  for (size_t at = 2; at + 4 <= jpeg.size() && NumberAt(jpeg, at, 2) != kStartOfScan;) {
    const size_t length = NumberAt(jpeg, at + 2, 2);
    if (length < 2) break;
    const std::string_view segment = jpeg.substr(at + 4, length - 2);
    if (segment.starts_with(kSignature)) return segment.substr(kSignature.size());
    at += 2 + length;
  }
  return {};
}

}  // namespace

int ExifOrientation(std::string_view bytes) {
  constexpr size_t kOrientationTag = 0x112;
  constexpr size_t kEntryBytes = 12;
  const std::string_view tiff = FindExif(bytes);
  const auto number = [&](size_t at, size_t width) {
    return NumberAt(tiff, at, width, tiff.starts_with("MM"));
  };
  const size_t directory = number(4, 4);
  for (size_t i = 0; i < number(directory, 2); ++i) {
    const size_t entry = directory + 2 + i * kEntryBytes;
    const size_t value = number(entry + 8, 2);
    if (number(entry, 2) == kOrientationTag && value >= 1 && value <= 8) {
      return static_cast<int>(value);
    }
  }
  return 1;
}

Tensor Upright(const Tensor& stored, int orientation) {
  if (orientation == 1) return stored;
  const bool transposes = orientation >= 5;
  const bool reverses_rows =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const bool reverses_columns = orientation == 2 || orientation == 3 || orientation >= 7;
  const int64_t height = stored.shape()[0];
  const int64_t width = stored.shape()[1];
  const int64_t pixel_bytes = stored.bytes() / (height * width);
  Shape shape = stored.shape();
  if (transposes) std::swap(shape[0], shape[1]);
  Tensor upright = Tensor::Empty(stored.type(), shape);
  for (int64_t y = 0; y < height; ++y) {
    for (int64_t x = 0; x < width; ++x) {
      const int64_t row = reverses_rows ? height - 1 - y : y;
      const int64_t column = reverses_columns ? width - 1 - x : x;
      const int64_t place = transposes ? column * height + row : row * width + column;
      std::memcpy(upright.host_data() + place * pixel_bytes,
                  stored.host_data() + (y * width + x) * pixel_bytes, pixel_bytes);
    }
  }
  return upright;
}

}  // namespace codegen::cli
