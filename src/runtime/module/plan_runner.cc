#include "runtime/module/plan_runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "runtime/module/arguments.h"
#include "runtime/module/workspace.h"
#include "runtime/plan/evaluator.h"
#include "runtime/strides.h"

namespace codegen {
namespace {

using Clock = std::chrono::steady_clock;

double Seconds(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace

PlanRunner::PlanRunner(const FunctionPlan& plan, LoadedCode& code, FramePool& frames)
    : plan_(plan), code_(code), frames_(frames) {
  for (const VariantPlan& variant : plan.variants) kernels_.emplace_back(variant.calls.size());
}

size_t PlanRunner::ChooseVariant(CallFrame& frame) const {
  const PlanEvaluator evaluator(plan_, frame.slots);
  for (size_t i = 0; i < plan_.variants.size(); ++i) {
    try {
      if (evaluator.Holds(plan_.variants[i].condition)) return i;
    } catch (const IndexOverflow&) {
      continue;
    }
  }
  throw UnsupportedError(
      "wide indices", fmt::format("{}: these arguments need 64-bit indices, which {} lacks{}",
                                  plan_.name, code_.plan()->target, DescribeValues(plan_, frame)));
}

template <typename Launch>
void PlanRunner::Walk(const std::vector<PlanStep>& steps, CallFrame& frame,
                      const Launch& launch) const {
  const PlanEvaluator evaluator(plan_, frame.slots);
  for (const PlanStep& step : steps) {
    switch (step.kind) {
      case StepKind::kLet:
        frame.slots[step.index] = evaluator.Bits(step.value);
        break;
      case StepKind::kIf:
        Walk(evaluator.Holds(step.value) ? step.body : step.otherwise, frame, launch);
        break;
      case StepKind::kFor:
        for (int64_t i = evaluator.Integer(step.value), end = evaluator.Integer(step.end); i < end;
             ++i) {
          frame.slots[step.index] = i;
          Walk(step.body, frame, launch);
        }
        break;
      case StepKind::kFault:
        throw Error(code_.plan()->fault_messages[step.index] + DescribeValues(plan_, frame));
      case StepKind::kLaunch: {
        const auto [x, y, z] = plan_.variants[frame.variant].calls[step.index].groups;
        const Groups groups = {evaluator.Integer(x), evaluator.Integer(y), evaluator.Integer(z)};
        if (groups[0] > 0 && groups[1] > 0 && groups[2] > 0) launch(step.index, groups);
        break;
      }
    }
  }
}

void PlanRunner::Rehearse(const KernelCall& call, const Groups& groups, CallFrame& frame) const {
  const auto refuse = [&](const char* capability, std::string_view reason) {
    throw UnsupportedError(capability, fmt::format("{}: {} {}{}", plan_.name, call.signature.name,
                                                   reason, DescribeValues(plan_, frame)));
  };
  if (std::ranges::max(groups) > call.max_groups) {
    refuse("large grids", fmt::format("needs {} work-groups, and the limit is {} each way",
                                      fmt::join(groups, " x "), call.max_groups));
  }
  const PlanEvaluator evaluator(plan_, frame.slots);
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const KernelParam& param = call.signature.params[i];
    const CallArgument& argument = call.arguments[i];
    if (param.kind == ParamKind::kStatus) {
      frame.can_fault = true;
      continue;
    }
    const int64_t value = evaluator.Integer(argument.value);
    if (param.kind == ParamKind::kScalar) {
      if (param.type == kI32 && value != static_cast<int32_t>(value)) {
        refuse("wide indices",
               fmt::format("takes '{}' in 32 bits, but it is {}", param.name, value));
      }
    } else if (value < 0 || value > kMaxTensorBytes / param.type.bytes()) {
      FailCall(plan_, fmt::format("buffer '{}' of {} elements cannot be allocated{}", param.name,
                                  value, DescribeValues(plan_, frame)));
    } else if (param.kind == ParamKind::kBuffer) {
      BufferUse& use = frame.buffers[argument.buffer];
      use.is_used = true;
      const int64_t elements = param.storage == Storage::kLinear ? value : RoundUp(value, 4);
      use.reach = std::max(use.reach, elements * param.type.bytes());
      use.alignment = std::max(use.alignment, param.type.element().bytes());
    }
    if (param.kind != ParamKind::kBuffer || param.storage != Storage::kImage || value == 0)
      continue;
    const int64_t width = evaluator.Integer(argument.image_width);
    const int64_t height = value / 4 / std::max<int64_t>(width, 1);
    if (std::max(width, height) > call.max_image_side) {
      refuse("large images", fmt::format("needs '{}' as an image of {} x {} texels, and the limit "
                                         "is {} a side",
                                         param.name, width, height, call.max_image_side));
    }
  }
}

void PlanRunner::Prepare(CallFrame& frame) {
  constexpr size_t kMostKeptLaunches = 64;
  const auto values = std::span(frame.slots).first(plan_.parameters.size() + plan_.symbols.size());
  if (frame.rehearsed_function == this && std::ranges::equal(frame.rehearsed_values, values))
    return;
  frame.rehearsed_function = nullptr;
  frame.variant = ChooseVariant(frame);
  const VariantPlan& variant = plan_.variants[frame.variant];
  frame.buffers.assign(plan_.parameters.size() + variant.workspace.size(), {});
  frame.launched.assign(variant.calls.size(), false);
  frame.can_fault = false;
  if (!frame.launches) frame.launches.emplace();
  frame.launches->clear();
  frame.kernel_arguments.clear();
  Walk(variant.steps, frame, [&](int index, const Groups& groups) {
    Rehearse(variant.calls[index], groups, frame);
    frame.launched[index] = true;
    if (frame.launches && frame.launches->size() == kMostKeptLaunches) frame.launches.reset();
    if (!frame.launches) return;
    frame.launches->push_back({index, groups});
    AddKernelArguments(variant.calls[index], frame);
  });
  frame.rehearsed_values.assign(values.begin(), values.end());
  frame.rehearsed_function = this;
}

void PlanRunner::AddKernelArguments(const KernelCall& call, CallFrame& frame) const {
  const PlanEvaluator evaluator(plan_, frame.slots);
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const KernelParam& param = call.signature.params[i];
    const CallArgument& planned = call.arguments[i];
    KernelArgument& argument = frame.kernel_arguments.emplace_back();
    switch (param.kind) {
      case ParamKind::kScalar:
        argument.bits = evaluator.Bits(planned.value);
        break;
      case ParamKind::kScratch:
        argument.bits =
            RoundUp(evaluator.Integer(planned.value) * param.type.bytes(), kAllocationPadding);
        break;
      case ParamKind::kStatus:
        argument.elements = 1;
        break;
      case ParamKind::kBuffer:
        argument.elements = evaluator.Integer(planned.value);
        if (param.storage == Storage::kImage) {
          argument.image_width = evaluator.Integer(planned.image_width);
        }
        break;
    }
  }
}

void PlanRunner::Execute(CallFrame& frame, const CallOptions& options) {
  Device& device = *code_.device();
  const VariantPlan& variant = plan_.variants[frame.variant];
  std::vector<KernelHandle>& kernels = kernels_[frame.variant];
  if (options.workspace != nullptr) {
    UseGivenWorkspace(plan_, device, *options.workspace, frame);
  } else {
    UsePooledWorkspace(plan_, device, frame);
  }
  for (size_t i = 0; i < kernels.size(); ++i) {
    if (frame.launched[i]) code_.LoadKernel(variant.code, variant.calls[i].signature, kernels[i]);
  }
  if (frame.can_fault && !frame.status) {
    frame.status = std::make_shared<FaultStatus>(device, code_.plan()->fault_messages);
  }

  if (options.times != nullptr) device.Wait();
  const Clock::time_point origin = options.times != nullptr ? Clock::now() : Clock::time_point();
  size_t used = 0;
  const auto launch = [&](int index, const Groups& groups) {
    const KernelCall& call = variant.calls[index];
    const auto arguments = std::span(frame.kernel_arguments).subspan(used, call.arguments.size());
    used += arguments.size();
    for (size_t i = 0; i < arguments.size(); ++i) {
      const ParamKind kind = call.signature.params[i].kind;
      if (kind == ParamKind::kStatus) arguments[i].memory = &frame.status->memory();
      if (kind == ParamKind::kBuffer)
        arguments[i].memory = frame.buffers[call.arguments[i].buffer].memory;
    }
    DeviceKernel& kernel = *kernels[index];
    if (options.times == nullptr) return kernel.Launch(groups, arguments);
    const Clock::time_point start = Clock::now();
    kernel.Launch(groups, arguments);
    device.Wait();
    options.times->push_back(
        {call.signature.name, Seconds(start - origin), Seconds(Clock::now() - start), plan_.name});
  };
  if (frame.launches) {
    for (const auto& [index, groups] : *frame.launches) launch(index, groups);
    return;
  }
  Walk(variant.steps, frame, [&](int index, const Groups& groups) {
    frame.kernel_arguments.clear();
    used = 0;
    AddKernelArguments(variant.calls[index], frame);
    launch(index, groups);
  });
}

}  // namespace codegen
