#pragma once

// Runs modules in the caller's CUDA stream, on the caller's memory.

#include <memory>
#include <string>

#include "codegen/runtime/device.h"
#include "codegen/runtime/tensor.h"

struct CUstream_st;  // What CUstream and cudaStream_t point to.

namespace codegen {

// A Device that enqueues all its work in `stream`. The stream and its context must outlive the
// Device and its tensors. Null is the default stream of the current context.
std::shared_ptr<Device> AdoptCudaStream(CUstream_st* stream);

// A view of the caller's device memory, which `owner` may keep alive. No stride may be negative.
Tensor WrapCudaPointer(const std::shared_ptr<Device>& device, void* data, DataType type,
                       Shape shape, Shape strides = {}, std::shared_ptr<void> owner = nullptr);

// The stream behind a device, and the first element of a tensor on one.
CUstream_st* CudaStreamOf(const Device& device);
void* CudaPointerOf(const Tensor& tensor);

// Compiles a module's source with NVRTC for a compute capability such as 90. It needs no GPU. The
// result is a cubin, or PTX if the GPU is newer than NVRTC.
std::string CompileCuda(const std::string& source, int compute_capability);

}  // namespace codegen
