#pragma once

// Parts that most implementations of Device need.

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "codegen/runtime/device.h"
#include "codegen/support/error.h"

namespace codegen {

// A library loaded at run time, so that its absence costs one backend and not the whole program.
class SharedLibrary {
 public:
  // Drivers leave threads and exit handlers behind, so their code must stay mapped.
  enum class Unload : uint8_t { kNever, kWhenDestroyed };

  // Throws Error with the loader's reason and `advice`, such as "install libegl1".
  SharedLibrary(std::string file, std::string_view advice, Unload unload = Unload::kNever);

  // Null if the library has no such function: `Find<decltype(clFinish)>("clFinish")`.
  template <typename Signature>
  Signature* Find(const char* name) const {
    return reinterpret_cast<Signature*>(Address(name, /*required=*/false));
  }
  // The same, but throws Error instead.
  template <typename Signature>
  Signature* Get(const char* name) const {
    return reinterpret_cast<Signature*>(Address(name, /*required=*/true));
  }

 private:
  void* Address(const char* name, bool required) const;

  std::string file_;
  std::shared_ptr<void> handle_;
};

// The error for generated code that a compiler rejects. Under each line of `log` that names a line
// of `source`, it quotes that line. `compiler` starts the message: "the OpenCL driver".
Error BuildFailure(std::string_view compiler, std::string_view log, std::string_view source);

// Bytes at an address in the space that the host and its devices share, which `owner` may keep
// alive. The host need not be able to read them.
class PointerMemory : public Memory {
 public:
  PointerMemory(std::byte* data, size_t bytes, std::shared_ptr<void> owner)
      : Memory(bytes), data_(data), owner_(std::move(owner)) {}

  // The address of `memory`, which must be of this class.
  static std::byte* const& Of(const Memory& memory) {
    return static_cast<const PointerMemory&>(memory).data_;
  }
  Address address() const override { return {nullptr, reinterpret_cast<uintptr_t>(data_)}; }

 private:
  std::byte* data_;
  std::shared_ptr<void> owner_;
};

// A device whose kernels work on the host's memory, and have finished when Launch returns. Tensors
// pass between such devices with no copy. A subclass supplies Load.
class HostMemoryDevice : public Device {
 public:
  const DeviceInfo& info() const override;
  std::shared_ptr<Memory> Allocate(size_t bytes) override;
  void Upload(Memory& to, size_t offset, std::span<const std::byte> from) override;
  void Download(Memory& from, size_t offset, std::span<std::byte> to) override;
  void Copy(Memory& to, Memory& from, size_t bytes) override;
  void Zero(Memory& memory) override;
  std::shared_ptr<Memory> Slice(const std::shared_ptr<Memory>& memory, size_t offset,
                                size_t bytes) override;
  void Wait() override {}
  bool is_host() const final { return true; }
};

}  // namespace codegen
