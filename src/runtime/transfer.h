#pragma once

#include <memory>

#include "codegen/runtime/tensor.h"

namespace codegen {

// A tensor with these strides, none negative, in memory of its own.
Tensor AllocateStrided(DataType type, Shape shape, Shape strides, std::shared_ptr<Device> device);

// Tensor::CopyFrom for any two devices, without its checks and without raising pending faults.
void Transfer(const Tensor& to, const Tensor& from);

}  // namespace codegen
