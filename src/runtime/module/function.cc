#include <utility>

#include "runtime/module/arguments.h"
#include "runtime/module/impl.h"
#include "runtime/module/staging.h"
#include "runtime/module/workspace.h"
#include "runtime/plan/evaluator.h"

namespace codegen {
namespace {

void Prepare(Function::Impl& function, CallFrame& frame) {
  const FunctionPlan& plan = function.plan();
  try {
    BindArguments(plan, *function.device(), frame);
    function.Prepare(frame);
  } catch (const IndexOverflow& overflow) {
    FailCall(plan, overflow.what() + DescribeValues(plan, frame));
  }
}

void Run(Function::Impl& function, CallFrame& frame, const CallOptions& options) {
  const FunctionPlan& plan = function.plan();
  const std::shared_ptr<Device>& device = function.device();
  RequireSameProcess(*device);
  StageTensors(plan, device, frame);
  bool reached_host = false;
  try {
    function.Execute(frame, options);
    reached_host = UnstageTensors(plan, frame);
  } catch (...) {
    // This call has failed already, so a fault of its kernels must not fail the next one.
    frame.status = nullptr;
    throw;
  }
  if (frame.can_fault && (reached_host || device->is_host())) {
    const std::string message = frame.status->Take(*device);
    if (!message.empty()) throw Error(message);
  } else if (frame.can_fault) {
    device->state().Watch(frame.status);
  }
  if (reached_host) device->Synchronize();
}

void LaunchInOrder(Function::Impl& function, std::span<const Argument> arguments,
                   const CallOptions& options) {
  const FramePool::Lease frame(function.frames());
  GatherArguments(function.plan(), arguments, *frame);
  Prepare(function, *frame);
  Run(function, *frame, options);
}

}  // namespace

Function::Function(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

const std::string& Function::name() const { return impl_->plan().name; }
const std::vector<Parameter>& Function::parameters() const { return impl_->plan().parameters; }

std::vector<Tensor> Function::operator()(const Arguments& arguments) const {
  std::vector<Argument> in_order = OrderArguments(impl_->plan(), arguments);
  LaunchAllocating(in_order);
  std::vector<Tensor> results;
  for (size_t i = 0; i < in_order.size(); ++i) {
    const Parameter& parameter = parameters()[i];
    if (!parameter.is_buffer || parameter.access == Access::kIn) continue;
    results.push_back(std::get<Tensor>(std::move(in_order[i])));
  }
  return results;
}

void Function::Launch(std::span<const Argument> arguments, const Tensor& workspace) const {
  LaunchInOrder(*impl_, arguments, {.workspace = workspace ? &workspace : nullptr});
}

void Function::LaunchAllocating(std::span<Argument> arguments) const {
  const FunctionPlan& plan = impl_->plan();
  const FramePool::Lease lease(impl_->frames());
  CallFrame& frame = *lease;
  GatherArguments(plan, arguments, frame);
  for (const Argument*& argument : frame.arguments) {
    const auto* tensor = std::get_if<Tensor>(argument);
    if (tensor != nullptr && !*tensor) argument = nullptr;
  }
  Prepare(*impl_, frame);
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (frame.arguments[i] != nullptr) continue;
    frame.arguments[i] = &(arguments[i] = AllocateOutput(plan, impl_->device(), frame, i));
  }
  Run(*impl_, frame, {});
}

int64_t Function::WorkspaceBytes(std::span<const Argument> arguments) const {
  const FramePool::Lease frame(impl_->frames());
  GatherArguments(impl_->plan(), arguments, *frame);
  Prepare(*impl_, *frame);
  return WorkspaceSize(impl_->plan(), *frame);
}

std::vector<KernelTime> Function::Profile(std::span<const Argument> arguments) const {
  std::vector<KernelTime> times;
  LaunchInOrder(*impl_, arguments, {.times = &times});
  impl_->device()->Synchronize();
  return times;
}

}  // namespace codegen
