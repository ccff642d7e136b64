#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/plan/plan.h"

namespace codegen {

// A kernel once it has been loaded. Reading it takes no lock.
using KernelHandle = std::atomic<DeviceKernel*>;

// A module's code on one device. Each part is opened or compiled when it is first needed.
class LoadedCode {
 public:
  // Without a device it takes that of the plan's target. Throws Error if `device` is unfit.
  LoadedCode(std::shared_ptr<const ModulePlan> plan, std::shared_ptr<Device> device);

  const std::shared_ptr<const ModulePlan>& plan() const { return plan_; }
  const std::shared_ptr<Device>& device();
  // Fills `handle` if it is empty.
  void LoadKernel(size_t code, const KernelSignature& signature, KernelHandle& handle);
  void Preload();

 private:
  // Needs the lock and an open device.
  DeviceProgram& Program(size_t code);
  void RequireFeatures(const Device& device, const DeviceCode& code) const;

  std::shared_ptr<const ModulePlan> plan_;
  std::mutex mutex_;
  std::atomic<bool> is_open_ = false;
  // In this order, so that each outlives what it has made.
  std::shared_ptr<Device> device_;
  std::vector<std::unique_ptr<DeviceProgram>> programs_;
  std::vector<std::unique_ptr<DeviceKernel>> kernels_;
};

}  // namespace codegen
