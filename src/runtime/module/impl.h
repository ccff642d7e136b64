#pragma once

// What stands behind a Function and a Module.

#include <filesystem>
#include <memory>
#include <vector>

#include "codegen/runtime/module.h"
#include "runtime/module/call_frame.h"
#include "runtime/plan/plan.h"

namespace codegen {

struct CallOptions {
  const Tensor* workspace = nullptr;
  // If set, receives the time of each kernel.
  std::vector<KernelTime>* times = nullptr;
};

// Function checks and stages the arguments, and leaves the work to this.
class Function::Impl {
 public:
  virtual ~Impl() = default;

  virtual const FunctionPlan& plan() const = 0;
  virtual const std::shared_ptr<Device>& device() = 0;
  virtual FramePool& frames() = 0;

  // Given bound slots, fills in `frame.buffers` and throws whatever the host can foresee. It has
  // no effect on the device.
  virtual void Prepare(CallFrame& frame) = 0;
  // Given the memory of each parameter, enqueues the work.
  virtual void Execute(CallFrame& frame, const CallOptions& options) = 0;
};

class Module::Impl {
 public:
  virtual ~Impl() = default;

  virtual const ModulePlan& plan() const = 0;
  virtual const std::shared_ptr<Device>& device() = 0;
  // In the order of plan().functions. It lives as long as the module.
  virtual Function::Impl& function(size_t index) = 0;
  virtual std::shared_ptr<Impl> On(std::shared_ptr<Device> device) const = 0;
  // The plan, with all of the code. Throws Error if the target compiles nothing.
  virtual const ModulePlan& compiled_plan() const { return plan(); }
  virtual void Save(const std::filesystem::path& path) const;
  // Has the driver compile now what most calls need, if it compiles whole programs.
  virtual void Preload() {}
};

// The module that runs a valid plan.
Module MakeModule(ModulePlan plan);

}  // namespace codegen
