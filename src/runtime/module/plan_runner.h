#pragma once

#include <array>
#include <memory>
#include <vector>

#include "runtime/module/impl.h"
#include "runtime/module/loaded_code.h"

namespace codegen {

// Runs one function's launch plan, on any device. It goes through the plan twice: first without
// launching, so that whatever the host can find wrong is found before anything is written. A call
// with the sizes and scalars of the last one reuses that rehearsal.
class PlanRunner final : public Function::Impl {
 public:
  PlanRunner(const FunctionPlan& plan, LoadedCode& code, FramePool& frames);

  const FunctionPlan& plan() const override { return plan_; }
  const std::shared_ptr<Device>& device() override { return code_.device(); }
  FramePool& frames() override { return frames_; }
  void Prepare(CallFrame& frame) override;
  void Execute(CallFrame& frame, const CallOptions& options) override;

 private:
  using Groups = std::array<int64_t, 3>;

  size_t ChooseVariant(CallFrame& frame) const;
  // Calls `launch(index of the call, groups)` for each launch that is not empty.
  template <typename Launch>
  void Walk(const std::vector<PlanStep>& steps, CallFrame& frame, const Launch& launch) const;
  void Rehearse(const KernelCall& call, const Groups& groups, CallFrame& frame) const;
  // Adds them to the frame's, without their memory.
  void AddKernelArguments(const KernelCall& call, CallFrame& frame) const;

  const FunctionPlan& plan_;
  LoadedCode& code_;
  FramePool& frames_;
  // By variant, then by call.
  std::vector<std::vector<KernelHandle>> kernels_;
};

}  // namespace codegen
