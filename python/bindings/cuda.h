#pragma once

// What DLPack needs to know of CUDA: devices by number, and streams as integers.

#include <cstdint>
#include <memory>
#include <optional>

#include "codegen/runtime/device.h"
#include "codegen/runtime/tensor.h"

namespace codegen::python {

struct CudaPlace {
  int ordinal = 0;
  // As DLPack spells it: 1 is the default stream, and 0 is never used.
  intptr_t stream = 0;
  // Whether the stream is the caller's, who then orders its other work against ours.
  bool is_adopted = false;
};

// These need the GIL.
// Nothing for a device of another kind.
std::optional<CudaPlace> CudaPlaceOf(const Device& device);
// The same Device each time for the same stream.
std::shared_ptr<Device> DeviceForCudaStream(intptr_t stream, int ordinal);
// Makes what is enqueued in `waiting` from now on follow what `place` holds already.
void MakeStreamWait(intptr_t waiting, const CudaPlace& place);

Tensor WrapCuda(const std::shared_ptr<Device>& device, void* data, DataType type, Shape shape,
                Shape strides, std::shared_ptr<void> owner);
void* CudaData(const Tensor& tensor);

}  // namespace codegen::python
