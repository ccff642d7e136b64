#pragma once

// Runs modules in the caller's OpenCL queue, on the caller's memory.

#include <cstdint>
#include <memory>
#include <string>

#include "codegen/runtime/device.h"
#include "codegen/runtime/tensor.h"

// NOLINTBEGIN(bugprone-reserved-identifier): what cl_command_queue and cl_mem point to.
struct _cl_command_queue;
struct _cl_mem;
// NOLINTEND(bugprone-reserved-identifier)

namespace codegen {

// A Device that enqueues all its work in `queue`, which must run in order. It retains the queue.
std::shared_ptr<Device> AdoptOpenCLQueue(_cl_command_queue* queue);

// The target string that builds for an OpenCL device: "opencl:device=1".
std::string OpenCLTargetOf(const Device& device);

// These two retain a memory object of the device's context, and view it with no copy.
Tensor WrapOpenCLBuffer(const std::shared_ptr<Device>& device, _cl_mem* buffer, DataType type,
                        Shape shape, Shape strides = {}, int64_t byte_offset = 0);
// A 2-D CL_RGBA image, as a tensor of shape [height, width, 4]. Normalized channels appear as the
// integers that they hold.
Tensor WrapOpenCLImage(const std::shared_ptr<Device>& device, _cl_mem* image);

// The objects behind a device and a tensor, not retained. The tensor starts at its byte_offset.
_cl_command_queue* OpenCLQueueOf(const Device& device);
_cl_mem* OpenCLBufferOf(const Tensor& tensor);

}  // namespace codegen
