#pragma once

// NumPy's .npy format. bf16 is the two-byte void type, as NumPy saves ml_dtypes.bfloat16.

#include <string>
#include <string_view>

#include "codegen/runtime/tensor.h"

namespace codegen::cli {

bool IsNpy(std::string_view bytes);
// Takes header versions 1 to 3, either order and either endianness. The result is dense.
Tensor DecodeNpy(std::string_view bytes);
// `tensor` is dense and on the host.
std::string EncodeNpy(const Tensor& tensor);

}  // namespace codegen::cli
