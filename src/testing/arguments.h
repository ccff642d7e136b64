#pragma once

#include "codegen/runtime/tensor.h"

namespace codegen {

// Copies each tensor into new host memory. Strides are kept, since a symbol may stand for one.
Arguments CloneArguments(const Arguments& arguments);

}  // namespace codegen
