#pragma once

// Pictures as tensors of [height, width, channels]: grey, grey and alpha, RGB or RGBA.

#include <string>
#include <string_view>

#include "codegen/runtime/tensor.h"

namespace codegen::cli {

struct PixelFormat {
  bool is_16_bit = false;
  // 0 keeps the file's.
  int channels = 0;
  // False only with one channel.
  bool has_channel_axis = true;
};

// Whether `bytes` begin as a PNG or a JPEG file does.
bool IsPicture(std::string_view bytes);
Tensor DecodePicture(std::string_view bytes, const PixelFormat& format);

// `tensor` is dense and on the host. JPEG drops alpha.
std::string EncodePng(const Tensor& tensor);
std::string EncodeJpeg(const Tensor& tensor);

}  // namespace codegen::cli
