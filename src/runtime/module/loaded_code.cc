#include "runtime/module/loaded_code.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "codegen/support/error.h"
#include "runtime/faults.h"

namespace codegen {
namespace {

void RequireBackend(const Device& device, const std::string& target) {
  const std::lock_guard lock(device.state().mutex);
  const std::set<std::string>& backends = device.state().backends;
  if (backends.empty() || backends.contains(TargetSpec::Parse(target).backend)) return;
  throw Error(fmt::format("a module for {} cannot run on {}, a device of {}", target,
                          device.info().name, fmt::join(backends, " and ")));
}

}  // namespace

LoadedCode::LoadedCode(std::shared_ptr<const ModulePlan> plan, std::shared_ptr<Device> device)
    : plan_(std::move(plan)), device_(std::move(device)), programs_(plan_->code.size()) {
  if (!device_) return;
  RequireBackend(*device_, plan_->target);
  RequireFeatures(*device_, plan_->code.front());
  is_open_ = true;
}

const std::shared_ptr<Device>& LoadedCode::device() {
  if (is_open_) return device_;
  const std::lock_guard lock(mutex_);
  if (!is_open_) {
    std::shared_ptr<Device> device = OpenDevice(plan_->target);
    RequireFeatures(*device, plan_->code.front());
    device_ = std::move(device);
    is_open_ = true;
  }
  return device_;
}

void LoadedCode::LoadKernel(size_t code, const KernelSignature& signature, KernelHandle& handle) {
  if (handle != nullptr) return;
  device();
  const std::lock_guard lock(mutex_);
  if (handle != nullptr) return;
  handle = kernels_.emplace_back(Program(code).GetKernel(signature)).get();
}

void LoadedCode::Preload() {
  if (plan_->code[0].source.empty() || !plan_->code[0].kernel_sources.empty()) return;
  device();
  const std::lock_guard lock(mutex_);
  Program(0);
}

DeviceProgram& LoadedCode::Program(size_t code) {
  if (!programs_[code]) {
    RequireFeatures(*device_, plan_->code[code]);
    programs_[code] = device_->Load(plan_->code[code]);
  }
  return *programs_[code];
}

void LoadedCode::RequireFeatures(const Device& device, const DeviceCode& code) const {
  std::vector<std::string> missing;
  std::ranges::set_difference(code.required_features, device.info().features,
                              std::back_inserter(missing));
  if (missing.empty()) return;
  throw UnsupportedError(missing.front(),
                         fmt::format("this module for {} needs {}, which {} lacks", plan_->target,
                                     fmt::join(missing, ", "), device.info().name));
}

}  // namespace codegen
