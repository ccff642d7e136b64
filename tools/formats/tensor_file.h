#pragma once

#include <filesystem>
#include <string>

#include "codegen/runtime/tensor.h"
#include "formats/picture.h"

namespace codegen::cli {

// Reads a .npy, PNG or JPEG file, whatever its name.
Tensor ReadTensorFile(const std::filesystem::path& path, const PixelFormat& format = {});

// What a file of that name should hold: .png, .jpg, .jpeg, or .npy (also without an extension).
// `tensor` is dense and on the host.
std::string EncodeTensorFile(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace codegen::cli
