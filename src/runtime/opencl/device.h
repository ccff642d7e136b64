#pragma once

#include <memory>
#include <utility>

#include "codegen/runtime/device.h"
#include "runtime/opencl/queue.h"

namespace codegen::opencl {

class ClDevice final : public Device {
 public:
  explicit ClDevice(Queue queue) : queue_(std::make_shared<const Queue>(std::move(queue))) {}

  const std::shared_ptr<const Queue>& queue() const { return queue_; }

  const DeviceInfo& info() const override { return queue_->device.info; }
  std::shared_ptr<Memory> Allocate(size_t bytes) override;
  void Upload(Memory& to, size_t offset, std::span<const std::byte> from) override;
  void Download(Memory& from, size_t offset, std::span<std::byte> to) override;
  void Copy(Memory& to, Memory& from, size_t bytes) override;
  void Zero(Memory& memory) override;
  std::shared_ptr<Memory> Slice(const std::shared_ptr<Memory>& memory, size_t offset,
                                size_t bytes) override;
  std::unique_ptr<DeviceProgram> Load(const DeviceCode& code) override;
  void Wait() override;

 private:
  std::shared_ptr<const Queue> queue_;
};

}  // namespace codegen::opencl
