#pragma once

#include <string>

#include "codegen/runtime/tensor.h"

namespace codegen::cli {

// A host tensor as nested lists, one row a line. Of a large one it shows the ends of each axis.
std::string FormatTensor(const Tensor& tensor);

}  // namespace codegen::cli
