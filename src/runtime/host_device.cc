#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <cstdlib>
#include <cstring>

#include "codegen/runtime/driver_support.h"
#include "runtime/host_memory.h"

namespace codegen {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;

// The kernel grants larger requests, and kills the process once it touches the pages.
uint64_t InstalledMemory() {
  struct sysinfo machine = {};
  if (sysinfo(&machine) != 0) return UINT64_MAX;
  return (uint64_t{machine.totalram} + machine.totalswap) * machine.mem_unit;
}

// In one allocation with its owner, since an aligned one takes longer than a small launch.
class SmallHostMemory final : public Memory {
 public:
  static constexpr size_t kMostBytes = 256;

  explicit SmallHostMemory(size_t bytes) : Memory(bytes) {}

  std::byte* host_data() const override {
    return room_ + -reinterpret_cast<uintptr_t>(room_) % kAllocationPadding;
  }
  Address address() const override { return {nullptr, reinterpret_cast<uintptr_t>(host_data())}; }

 private:
  mutable std::byte room_[kMostBytes + kAllocationPadding];
};

class PlainHostDevice final : public HostMemoryDevice {
 public:
  std::unique_ptr<DeviceProgram> Load(const DeviceCode& /*code*/) override {
    throw Error("the host device only holds tensors; open the device of the module's target");
  }
};

}  // namespace

const DeviceInfo& HostMemoryDevice::info() const {
  static const DeviceInfo kInfo{"host", "", {}, InstalledMemory()};
  return kInfo;
}

std::shared_ptr<Memory> HostMemoryDevice::Allocate(size_t bytes) {
  if (bytes <= SmallHostMemory::kMostBytes) return std::make_shared<SmallHostMemory>(bytes);
  const bool huge = bytes >= 2 * kHugePageBytes;
  void* data = nullptr;
  if (bytes > HostMemoryDevice::info().max_allocation_bytes ||
      posix_memalign(&data, huge ? kHugePageBytes : kAllocationPadding, bytes) != 0) {
    throw Error(fmt::format("cannot allocate {} bytes on the host: out of memory", bytes));
  }
  std::shared_ptr<void> owner(data, std::free);
  // Huge pages make the first touch of a large tensor several times cheaper.
  if (huge) madvise(data, bytes, MADV_HUGEPAGE);
  return std::make_shared<HostMemory>(static_cast<std::byte*>(data), bytes, std::move(owner));
}

void HostMemoryDevice::Upload(Memory& to, size_t offset, std::span<const std::byte> from) {
  if (!from.empty()) std::memmove(to.host_data() + offset, from.data(), from.size());
}

void HostMemoryDevice::Download(Memory& from, size_t offset, std::span<std::byte> to) {
  if (!to.empty()) std::memmove(to.data(), from.host_data() + offset, to.size());
}

void HostMemoryDevice::Copy(Memory& to, Memory& from, size_t bytes) {
  Upload(to, 0, {from.host_data(), bytes});
}

void HostMemoryDevice::Zero(Memory& memory) {
  if (memory.bytes() != 0) std::memset(memory.host_data(), 0, memory.bytes());
}

std::shared_ptr<Memory> HostMemoryDevice::Slice(const std::shared_ptr<Memory>& memory,
                                                size_t offset, size_t bytes) {
  return std::make_shared<HostMemory>(memory->host_data() + offset, bytes, memory);
}

std::shared_ptr<Device> HostDevice() {
  static const std::shared_ptr<Device> kDevice = std::make_shared<PlainHostDevice>();
  return kDevice;
}

}  // namespace codegen
