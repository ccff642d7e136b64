#include "formats/tensor_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "codegen/support/error.h"
#include "codegen/support/file.h"
#include "formats/npy.h"

namespace codegen::cli {

Tensor ReadTensorFile(const std::filesystem::path& path, const PixelFormat& format) {
  const std::string bytes = ReadFile(path);
  try {
    if (IsNpy(bytes)) return DecodeNpy(bytes);
    if (IsPicture(bytes)) return DecodePicture(bytes, format);
    if (bytes.starts_with("PK")) throw Error("it is an archive; save one array with numpy.save");
    throw Error(bytes.empty() ? "it is empty" : "it is not a .npy, PNG or JPEG file");
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", path.string(), error.what()));
  }
}

std::string EncodeTensorFile(const std::filesystem::path& path, const Tensor& tensor) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  try {
    if (extension == ".npy" || extension.empty()) return EncodeNpy(tensor);
    if (extension == ".png") return EncodePng(tensor);
    if (extension == ".jpg" || extension == ".jpeg") return EncodeJpeg(tensor);
    throw Error("the name must end in .npy, .png, .jpg or .jpeg");
  } catch (const Error& error) {
    throw Error(fmt::format("cannot write {}: {}", path.string(), error.what()));
  }
}

}  // namespace codegen::cli
