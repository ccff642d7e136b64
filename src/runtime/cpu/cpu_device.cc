// The devices of the CPU backends. The binary of `c` is a shared object, and that of `llvm` an
// object.

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>

#include "codegen/runtime/driver_support.h"
#include "runtime/cpu/cpu_features.h"
#include "runtime/cpu/cpu_kernel.h"
#include "runtime/cpu/host_cpu.h"
#include "runtime/cpu/object_loader.h"

namespace codegen {
namespace {

// A file with no name on disk, which works where /tmp is read-only or forbids code.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("codegen", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw Failure();
  }
  ~MemoryFile() { close(descriptor_); }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  // Returns a path that no other file has had in this process.
  std::string Fill(std::string_view contents) const {
    while (!contents.empty()) {
      const ssize_t written = write(descriptor_, contents.data(), contents.size());
      if (written < 0 && errno != EINTR) throw Failure();
      if (written > 0) contents.remove_prefix(written);
    }
    // The loader knows a library by its path, and a descriptor's number comes round again. So each
    // path also spells a serial number, in steps that lead nowhere.
    static std::atomic<uint64_t> serial = 0;
    std::string path = "/proc/self/fd";
    for (uint64_t bits = ++serial; bits != 0; bits >>= 1) path += (bits & 1) != 0 ? "/." : "//.";
    return fmt::format("{}/{}", path, descriptor_);
  }

 private:
  static Error Failure() {
    return Error("cannot load compiled code: " + std::generic_category().message(errno));
  }

  int descriptor_;
};

class SharedObject final : public DeviceProgram {
 public:
  // The file is closed at once, so that a process can hold more modules than descriptors.
  explicit SharedObject(std::string_view binary)
      : library_(MemoryFile().Fill(binary), "build the module again on this machine",
                 SharedLibrary::Unload::kWhenDestroyed) {}

  std::unique_ptr<DeviceKernel> GetKernel(const KernelSignature& signature) override {
    return MakeCpuKernel(library_.Get<TaskFunction>(signature.name.c_str()), signature);
  }

 private:
  SharedLibrary library_;
};

using Loader = std::unique_ptr<DeviceProgram>(std::string_view binary);

std::unique_ptr<DeviceProgram> LoadSharedObject(std::string_view binary) {
  return std::make_unique<SharedObject>(binary);
}

class CpuDevice final : public HostMemoryDevice {
 public:
  CpuDevice(DeviceInfo info, Loader* load) : info_(std::move(info)), load_(load) {}

  const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<DeviceProgram> Load(const DeviceCode& code) override {
    return load_(code.binary);
  }

 private:
  DeviceInfo info_;
  Loader* load_;
};

DeviceInfo DescribeForObjects() {
  static const std::set<std::string> kFeatures = HostKernelFeatures();
  DeviceInfo info = DescribeHostCpu();
  info.features = kFeatures;
  return info;
}

Driver CpuDriver(DeviceInfo (*describe)(), Loader* load) {
  return {.list = [=] { return std::vector{describe()}; },
          .open = [=](int index) -> std::shared_ptr<Device> {
            ExpectOnlyCpu(index);
            return std::make_shared<CpuDevice>(describe(), load);
          }};
}

}  // namespace

void RegisterCpuDrivers() {
  RegisterDriver("c", CpuDriver(DescribeHostCpu, LoadSharedObject));
  RegisterDriver("llvm", CpuDriver(DescribeForObjects, LoadObject));
}

}  // namespace codegen
