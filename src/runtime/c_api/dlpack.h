#pragma once

#include <dlpack/dlpack.h>

#include "codegen/runtime/tensor.h"

namespace codegen {

// A view of the tensor's data. Throws Error if there can be none.
Tensor ViewOfDLTensor(const DLTensor& tensor);

}  // namespace codegen
