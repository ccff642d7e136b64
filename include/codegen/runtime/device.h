#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/support/data_type.h"
#include "codegen/target/target.h"

namespace codegen {

// The runtime pads what it allocates to a multiple of this, so a kernel may touch a whole last
// texel.
inline constexpr int64_t kAllocationPadding = 64;

// An allocation on a device: an array of bytes, however the device holds them. It may outlive its
// Device, and may be destroyed while enqueued work still uses it.
class Memory {
 public:
  // Where the bytes begin. Two Memory objects can share bytes only within one `space`.
  struct Address {
    const void* space = nullptr;
    uint64_t offset = 0;
  };

  explicit Memory(size_t bytes) : bytes_(bytes), used_bytes_(bytes) {}
  virtual ~Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  size_t bytes() const { return bytes_; }
  // Null unless this is the host's own memory.
  virtual std::byte* host_data() const { return nullptr; }
  // Memory that wraps a caller's handle overrides this, so that overlapping arguments are seen.
  virtual Address address() const { return {this, 0}; }
  // What lies beyond these bytes is padding, which a kernel may overwrite.
  size_t used_bytes() const { return used_bytes_; }

 private:
  friend class Device;

  size_t bytes_;
  size_t used_bytes_;
};

enum class ParamKind : uint8_t {
  kScalar,
  kBuffer,
  // Memory of a task's own, of a size known at launch. Only under Execution::kTasks.
  kScratch,
  // A u32[1] buffer in which a kernel stores the nonzero code of a fault.
  kStatus,
};

struct KernelParam {
  std::string name;
  ParamKind kind = ParamKind::kBuffer;
  // A scalar's type (an index arrives as i32 or i64), or a buffer's element type.
  DataType type;
  // kOut promises that the kernel does not read the buffer, not that it writes all of it.
  Access access = Access::kIn;
  Storage storage = Storage::kLinear;
  // Whether another parameter is the same memory under another type, and one of them is written.
  bool is_aliased = false;
};

struct KernelSignature {
  // A C identifier, unique in its module.
  std::string name;
  KernelKind kind = KernelKind::kCompute;
  std::vector<KernelParam> params;
  std::array<int, 3> group_size = {1, 1, 1};
  // Whether a launch counts threads instead of groups, the last group taking what is left. Only
  // under Target::partial_groups.
  bool counts_threads = false;
};

// What a backend generates for a list of kernels.
struct DeviceCode {
  // Text that people can read, and that most drivers compile.
  std::string source;
  // For drivers that compile each kernel alone, its text by name. Then `source` may be empty.
  std::map<std::string, std::string> kernel_sources;
  std::string binary;
  // Entries of DeviceInfo::features without which the code must not run.
  std::set<std::string> required_features;
};

struct KernelArgument {
  // kBuffer and kStatus: the whole of an allocation, never null.
  Memory* memory = nullptr;
  // kScalar: the value's bytes, from the lowest. kScratch: the number of bytes.
  uint64_t bits = 0;
  // kBuffer: the elements that the kernel sees, and for an image its width in texels.
  int64_t elements = 0;
  int64_t image_width = 0;
};

class DeviceKernel {
 public:
  virtual ~DeviceKernel() = default;
  // Enqueues one launch, after all earlier work. `groups` counts work-groups, tasks or texels, and
  // none is zero. Any thread may call this.
  virtual void Launch(const std::array<int64_t, 3>& groups,
                      std::span<const KernelArgument> arguments) = 0;
};

class DeviceProgram {
 public:
  virtual ~DeviceProgram() = default;
  // Called once for each kernel, before its first launch. The program outlives the result.
  virtual std::unique_ptr<DeviceKernel> GetKernel(const KernelSignature& signature) = 0;
};

struct DeviceInfo {
  std::string name;
  // The driver and its version, for people.
  std::string details;
  std::set<std::string> features;
  uint64_t max_allocation_bytes = UINT64_MAX;
};

// All that a backend supplies at run time: memory, copies, compile and launch. Work runs in the
// order it was enqueued. Any thread may call any method; every failure is an Error.
class Device : public std::enable_shared_from_this<Device> {
 public:
  Device();
  virtual ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  virtual const DeviceInfo& info() const = 0;
  // Callers ask for a positive multiple of kAllocationPadding.
  virtual std::shared_ptr<Memory> Allocate(size_t bytes) = 0;
  // These two return when the host's bytes have been read, or written.
  virtual void Upload(Memory& to, size_t offset, std::span<const std::byte> from) = 0;
  virtual void Download(Memory& from, size_t offset, std::span<std::byte> to) = 0;
  // Copies the first `bytes` of `from`. The default goes through the host.
  virtual void Copy(Memory& to, Memory& from, size_t bytes);
  // Sets every byte to zero. The default uploads zeros.
  virtual void Zero(Memory& memory);
  // A part of `memory` that shares its bytes, or null if the device cannot make one at that offset.
  // Without it, tensors at an offset are copied and a caller cannot supply workspace.
  virtual std::shared_ptr<Memory> Slice(const std::shared_ptr<Memory>& memory, size_t offset,
                                        size_t bytes);
  virtual std::unique_ptr<DeviceProgram> Load(const DeviceCode& code) = 0;
  // Returns when all enqueued work is done.
  virtual void Wait() = 0;
  // Whether kernels work directly on the host's memory.
  virtual bool is_host() const { return false; }

  // Memory for `bytes`, which may be 0, and their padding. Throws Error beyond the device's limit.
  std::shared_ptr<Memory> AllocatePadded(int64_t bytes);
  // Waits, then throws Error if a kernel has raised a fault since the last call.
  void Synchronize();

  // The runtime's own records for this device: the faults that may be pending.
  struct State;
  State& state() const { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

struct Driver {
  // The devices present, numbered as the `device` option numbers them. Without the driver's
  // library this throws an Error that says what to install.
  std::function<std::vector<DeviceInfo>()> list;
  std::function<std::shared_ptr<Device>(int index)> open;
};

// Makes modules of `backend` loadable. Throws Error if the name is taken.
void RegisterDriver(const std::string& backend, Driver driver);
std::vector<DeviceInfo> ListDevices(const std::string& backend);
// The process's shared Device for a target string such as "opencl:device=1".
std::shared_ptr<Device> OpenDevice(std::string_view target);
std::shared_ptr<Device> HostDevice();

}  // namespace codegen
