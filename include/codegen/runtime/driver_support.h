#pragma once

// Parts that most implementations of Device need.

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "codegen/runtime/device.h"
#include "codegen/runtime/tensor.h"
#include "codegen/support/error.h"

namespace codegen {

// A library loaded at run time, so that its absence costs one backend and not the whole program.
class SharedLibrary {
 public:
  // Drivers leave threads and exit handlers behind, so their code must stay mapped.
  enum class Unload : uint8_t { kNever, kWhenDestroyed };

  // Throws Error with the loader's reason and `advice`, such as "install libegl1".
  SharedLibrary(std::string file, std::string_view advice, Unload unload = Unload::kNever);
  // For a library that goes by several names.
  static SharedLibrary FirstOf(const std::vector<std::string>& files, std::string_view advice);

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

// A device that a user passed, as the class that an interop function needs. Otherwise it throws an
// Error that ends with `kind`: "a CUDA device".
template <typename Own>
Own& DeviceAs(const Device* device, const std::string& kind) {
  if (const auto* own = dynamic_cast<const Own*>(device)) return const_cast<Own&>(*own);
  throw Error((device != nullptr ? device->info().name : "null") + " is not " + kind);
}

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

  // A tensor over the caller's memory on `device`, whose memory must be of this class.
  static Tensor Wrap(std::shared_ptr<Device> device, void* data, DataType type, Shape shape,
                     Shape strides, std::shared_ptr<void> owner);
  // Where each argument's value is, as launch functions want it. It lasts until the thread's next
  // call.
  static const void** AddressesOf(std::span<const KernelArgument> arguments);

 private:
  std::byte* data_;
  std::shared_ptr<void> owner_;
};

// Keeps released allocations for later ones, where a driver is slow to allocate or waits when it
// frees. A device runs its work in order, so the next owner's work follows the last one's.
class MemoryPool {
 public:
  using Source = std::function<std::shared_ptr<std::byte>(size_t bytes)>;

  // `source` throws Error if the device is full; the pool then gives back all and tries again.
  explicit MemoryPool(Source source);

  // PointerMemory, which may outlive the pool.
  std::shared_ptr<Memory> Allocate(size_t bytes);
  // From now on `wait` is called at each release, because work outside the queue uses the memory.
  void WaitAtRelease(std::function<void()> wait);

 private:
  class Impl;
  std::shared_ptr<Impl> impl_;
};

// The result of `compile`, from the compile cache if it is there. `key` holds all that it depends
// on.
std::string CompileCached(std::string_view key, const std::function<std::string()>& compile);

// A device whose memory is PointerMemory, which lets it hand out parts of an allocation.
class PointerDevice : public Device {
 public:
  std::shared_ptr<Memory> Slice(const std::shared_ptr<Memory>& memory, size_t offset,
                                size_t bytes) override {
    return std::make_shared<PointerMemory>(PointerMemory::Of(*memory) + offset, bytes, memory);
  }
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
