#include "runtime/opencl/device.h"

#include <fmt/core.h>

#include "codegen/support/error.h"
#include "runtime/opencl/memory.h"
#include "runtime/opencl/program.h"

namespace codegen::opencl {
namespace {

std::shared_ptr<Device> Open(int index) {
  const std::vector<Capabilities>& devices = AllDevices();
  if (index >= std::ssize(devices)) {
    throw Error(fmt::format("opencl has no device {}; it has {}", index, devices.size()));
  }
  if (IsForked()) throw Error("OpenCL cannot be used after a fork");
  Queue queue{devices[index], nullptr, nullptr};
  queue.context = Create("create a context", Cl().CreateContext, nullptr, 1U, &queue.device.id,
                         nullptr, nullptr);
  queue.commands = Create("create a queue", Cl().CreateCommandQueue, queue.context.get(),
                          queue.device.id, cl_command_queue_properties{0});
  return std::make_shared<ClDevice>(std::move(queue));
}

std::vector<DeviceInfo> List() {
  std::vector<DeviceInfo> infos;
  for (const Capabilities& device : AllDevices()) infos.push_back(device.info);
  return infos;
}

}  // namespace

std::shared_ptr<Memory> ClDevice::Allocate(size_t bytes) {
  return std::make_shared<ClMemory>(queue_, bytes);
}

void ClDevice::Upload(Memory& to, size_t offset, std::span<const std::byte> from) {
  if (from.empty()) return;
  ClMemory& memory = ClMemory::From(to, *queue_);
  Check(Cl().EnqueueWriteBuffer(queue_->commands.get(), memory.Write().get(), CL_TRUE, offset,
                                from.size(), from.data(), 0, nullptr, nullptr),
        "write a buffer");
  memory.Commit();
}

void ClDevice::Download(Memory& from, size_t offset, std::span<std::byte> to) {
  if (to.empty()) return;
  Check(Cl().EnqueueReadBuffer(queue_->commands.get(), ClMemory::From(from, *queue_).Read().get(),
                               CL_TRUE, offset, to.size(), to.data(), 0, nullptr, nullptr),
        "read a buffer");
}

void ClDevice::Copy(Memory& to, Memory& from, size_t bytes) {
  if (bytes == 0) return;
  ClMemory& memory = ClMemory::From(to, *queue_);
  const SharedMem source = ClMemory::From(from, *queue_).Read();
  Check(Cl().EnqueueCopyBuffer(queue_->commands.get(), source.get(), memory.Write().get(), 0, 0,
                               bytes, 0, nullptr, nullptr),
        "copy a buffer");
  memory.Commit();
}

void ClDevice::Zero(Memory& memory) {
  ClMemory& own = ClMemory::From(memory, *queue_);
  const cl_uint zero = 0;
  const size_t pattern_bytes = own.bytes() % sizeof(zero) == 0 ? sizeof(zero) : 1;
  Check(Cl().EnqueueFillBuffer(queue_->commands.get(), own.Write().get(), &zero, pattern_bytes, 0,
                               own.bytes(), 0, nullptr, nullptr),
        "fill a buffer");
  own.Commit();
}

std::shared_ptr<Memory> ClDevice::Slice(const std::shared_ptr<Memory>& memory, size_t offset,
                                        size_t bytes) {
  return ClMemory::From(*memory, *queue_).Slice(offset, bytes);
}

std::unique_ptr<DeviceProgram> ClDevice::Load(const DeviceCode& code) {
  return BuildProgram(queue_, code);
}

void ClDevice::Wait() { Check(Cl().Finish(queue_->commands.get()), "finish its work"); }

}  // namespace codegen::opencl

namespace codegen {

void RegisterOpenCLDriver() { RegisterDriver("opencl", {opencl::List, opencl::Open}); }

}  // namespace codegen
