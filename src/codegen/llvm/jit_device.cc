#include <llvm-c/LLJIT.h>

#include "codegen/llvm/handles.h"
#include "codegen/llvm/machine.h"
#include "codegen/runtime/driver_support.h"
#include "runtime/cpu/cpu_kernel.h"
#include "runtime/cpu/host_cpu.h"

namespace codegen {
namespace {

constexpr std::string_view kFailure = "cannot load compiled code";

void DisposeJit(LLVMOrcLLJITRef jit) { LLVMConsumeError(LLVMOrcDisposeLLJIT(jit)); }

class JitProgram final : public DeviceProgram {
 public:
  explicit JitProgram(const std::string& object) {
    InitializeLlvm();
    LLVMOrcLLJITRef jit = nullptr;
    ExpectSuccess(LLVMOrcCreateLLJIT(&jit, nullptr), kFailure);
    jit_.reset(jit);
    LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(jit);
    // The host program need not have the math library in its global scope.
    LLVMOrcDefinitionGeneratorRef math = nullptr;
    ExpectSuccess(
        LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(&math, "libm.so.6", 0, nullptr, nullptr),
        kFailure);
    LLVMOrcJITDylibAddGenerator(library, math);
    LLVMMemoryBufferRef copy =
        LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), "kernels");
    ExpectSuccess(LLVMOrcLLJITAddObjectFile(jit, library, copy), kFailure);
  }

  std::unique_ptr<DeviceKernel> GetKernel(const KernelSignature& signature) override {
    LLVMOrcExecutorAddress address = 0;
    ExpectSuccess(LLVMOrcLLJITLookup(jit_.get(), &address, signature.name.c_str()), kFailure);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ORC gives addresses as numbers.
    return MakeCpuKernel(reinterpret_cast<TaskFunction*>(address), signature);
  }

 private:
  LlvmHandle<LLVMOrcLLJITRef, DisposeJit> jit_;
};

DeviceInfo DescribeJit() {
  DeviceInfo info = DescribeHostCpu();
  info.features = HostMachineFeatures();
  return info;
}

class JitDevice final : public HostMemoryDevice {
 public:
  const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<DeviceProgram> Load(const DeviceCode& code) override {
    return std::make_unique<JitProgram>(code.binary);
  }

 private:
  DeviceInfo info_ = DescribeJit();
};

Driver JitDriver() {
  return {.list = [] { return std::vector{DescribeJit()}; },
          .open = [](int index) -> std::shared_ptr<Device> {
            ExpectOnlyCpu(index);
            return std::make_shared<JitDevice>();
          }};
}

// A saved module must find its driver even if the program never builds anything.
[[gnu::constructor]] void RegisterJitDriver() { RegisterDriver("llvm", JitDriver()); }

}  // namespace
}  // namespace codegen
