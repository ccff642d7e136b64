#pragma once

#include <memory>

#include "codegen/runtime/device.h"
#include "runtime/opengl/context.h"
#include "runtime/opengl/rasterizer.h"

namespace codegen::opengl {

class GLDevice : public Device {
 public:
  explicit GLDevice(std::shared_ptr<Context> context);

  Context& context() const { return *context_; }

  const DeviceInfo& info() const override { return context_->capabilities().info; }
  std::shared_ptr<Memory> Allocate(size_t bytes) override;
  void Upload(Memory& to, size_t offset, std::span<const std::byte> from) override;
  void Download(Memory& from, size_t offset, std::span<std::byte> to) override;
  void Copy(Memory& to, Memory& from, size_t bytes) override;
  std::unique_ptr<DeviceProgram> Load(const DeviceCode& code) override;
  void Wait() override;

 private:
  std::shared_ptr<Context> context_;
  std::shared_ptr<Rasterizer> rasterizer_;
};

}  // namespace codegen::opengl
