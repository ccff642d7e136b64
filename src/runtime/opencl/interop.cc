#include <fmt/core.h>

#include <utility>

#include "codegen/runtime/driver_support.h"
#include "codegen/runtime/opencl.h"
#include "codegen/support/error.h"
#include "runtime/faults.h"
#include "runtime/opencl/device.h"
#include "runtime/opencl/memory.h"

namespace codegen {
namespace {

using opencl::Check;
using opencl::Cl;
using opencl::Query;

const std::shared_ptr<const opencl::Queue>& QueueOf(const Device* device) {
  return DeviceAs<opencl::ClDevice>(device, "an OpenCL device").queue();
}

// A reference of our own to the caller's object, which must be of that kind.
opencl::Owned<cl_mem> Retain(const opencl::Queue& queue, cl_mem object, cl_mem_object_type kind) {
  if (object == nullptr) throw Error("the cl_mem is null");
  if (Query<cl_context>(Cl().GetMemObjectInfo, object, CL_MEM_CONTEXT) != queue.context.get()) {
    throw Error("the cl_mem belongs to another context than the device's queue");
  }
  if (Query<cl_mem_object_type>(Cl().GetMemObjectInfo, object, CL_MEM_TYPE) != kind) {
    throw Error(kind == CL_MEM_OBJECT_BUFFER ? "the cl_mem is not a buffer"
                                             : "the cl_mem is not a 2-D image");
  }
  Check(Cl().RetainMemObject(object), "retain a cl_mem");
  return opencl::Owned<cl_mem>(object);
}

}  // namespace

std::shared_ptr<Device> AdoptOpenCLQueue(cl_command_queue commands) {
  if (commands == nullptr) throw Error("the OpenCL queue is null");
  const auto query = Cl().GetCommandQueueInfo;
  if ((Query<cl_command_queue_properties>(query, commands, CL_QUEUE_PROPERTIES) &
       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    throw Error("the OpenCL queue runs out of order, and kernels need one that runs in order");
  }
  opencl::Queue queue;
  queue.is_adopted = true;
  Check(Cl().RetainCommandQueue(commands), "retain the queue");
  queue.commands.reset(commands);
  auto* context = Query<cl_context>(query, commands, CL_QUEUE_CONTEXT);
  Check(Cl().RetainContext(context), "retain the queue's context");
  queue.context.reset(context);
  queue.device = opencl::Describe(Query<cl_device_id>(query, commands, CL_QUEUE_DEVICE));
  auto device = std::make_shared<opencl::ClDevice>(std::move(queue));
  device->state().backends = {"opencl"};
  return device;
}

std::string OpenCLTargetOf(const Device& device) {
  cl_device_id id = QueueOf(&device)->device.id;
  while (auto* parent = Query<cl_device_id>(Cl().GetDeviceInfo, id, CL_DEVICE_PARENT_DEVICE)) {
    id = parent;
  }
  const std::vector<opencl::Capabilities>& devices = opencl::AllDevices();
  for (size_t i = 0; i < devices.size(); ++i) {
    if (devices[i].id == id) return fmt::format("opencl:device={}", i);
  }
  return "opencl:profile=portable";
}

Tensor WrapOpenCLBuffer(const std::shared_ptr<Device>& device, cl_mem buffer, DataType type,
                        Shape shape, Shape strides, int64_t byte_offset) {
  const auto& queue = QueueOf(device.get());
  opencl::Owned<cl_mem> owned = Retain(*queue, buffer, CL_MEM_OBJECT_BUFFER);
  const auto bytes = Query<size_t>(Cl().GetMemObjectInfo, buffer, CL_MEM_SIZE);
  return {device,
          std::make_shared<opencl::ClMemory>(queue, std::move(owned), bytes),
          type,
          std::move(shape),
          std::move(strides),
          byte_offset};
}

Tensor WrapOpenCLImage(const std::shared_ptr<Device>& device, cl_mem image) {
  const auto& queue = QueueOf(device.get());
  opencl::Owned<cl_mem> owned = Retain(*queue, image, CL_MEM_OBJECT_IMAGE2D);
  const auto [order, channel] = Query<cl_image_format>(Cl().GetImageInfo, image, CL_IMAGE_FORMAT);
  const std::optional<DataType> type = opencl::TypeOfChannel(channel);
  if (order != CL_RGBA || !type) {
    throw Error(
        fmt::format("the image must be CL_RGBA with channels of 8, 16 or 32 bits, but has "
                    "the channel order {:#x} and the channel type {:#x}",
                    order, channel));
  }
  const auto width = Query<size_t>(Cl().GetImageInfo, image, CL_IMAGE_WIDTH);
  const auto height = Query<size_t>(Cl().GetImageInfo, image, CL_IMAGE_HEIGHT);
  const opencl::ImageShape shape = {channel, width, width * height};
  return {device,
          std::make_shared<opencl::ClMemory>(queue, std::move(owned), shape.bytes(), shape),
          *type,
          {static_cast<int64_t>(height), static_cast<int64_t>(width), 4}};
}

cl_command_queue OpenCLQueueOf(const Device& device) { return QueueOf(&device)->commands.get(); }

cl_mem OpenCLBufferOf(const Tensor& tensor) {
  const auto& queue = QueueOf(tensor.device().get());
  cl_mem buffer = opencl::ClMemory::From(*tensor.memory(), *queue).ShareBuffer();
  if (buffer == nullptr) throw Error("the tensor wraps an image, so it has no buffer");
  return buffer;
}

}  // namespace codegen
