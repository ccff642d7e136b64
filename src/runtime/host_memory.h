#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "codegen/runtime/device.h"

namespace codegen {

// Bytes of the host's, which `owner` may keep alive.
class HostMemory final : public Memory {
 public:
  HostMemory(std::byte* data, size_t bytes, std::shared_ptr<void> owner = nullptr)
      : Memory(bytes), data_(data), owner_(std::move(owner)) {}

  std::byte* host_data() const override { return data_; }
  Address address() const override { return {nullptr, reinterpret_cast<uintptr_t>(data_)}; }

 private:
  std::byte* data_;
  std::shared_ptr<void> owner_;
};

}  // namespace codegen
