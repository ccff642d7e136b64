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
  frame.variant = ChooseVariant(frame);
  const VariantPlan& variant = plan_.variants[frame.variant];
  frame.buffers.assign(plan_.parameters.size() + variant.workspace.size(), {});
  frame.launched.assign(variant.calls.size(), false);
  Walk(variant.steps, frame, [&](int index, const Groups& groups) {
    Rehearse(variant.calls[index], groups, frame);
    frame.launched[index] = true;
  });
}

void PlanRunner::FillKernelArguments(const KernelCall& call, CallFrame& frame) const {
  const PlanEvaluator evaluator(plan_, frame.slots);
  frame.kernel_arguments.assign(call.arguments.size(), {});
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const KernelParam& param = call.signature.params[i];
    const CallArgument& planned = call.arguments[i];
    KernelArgument& argument = frame.kernel_arguments[i];
    switch (param.kind) {
      case ParamKind::kScalar:
        argument.bits = evaluator.Bits(planned.value);
        break;
      case ParamKind::kScratch:
        argument.bits =
            RoundUp(evaluator.Integer(planned.value) * param.type.bytes(), kAllocationPadding);
        break;
      case ParamKind::kStatus:
        argument.memory = &frame.status->memory();
        argument.elements = 1;
        break;
      case ParamKind::kBuffer:
        argument.memory = frame.buffers[planned.buffer].memory;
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
  Walk(variant.steps, frame, [&](int index, const Groups& groups) {
    FillKernelArguments(variant.calls[index], frame);
    DeviceKernel& kernel = *kernels[index];
    if (options.times == nullptr) return kernel.Launch(groups, frame.kernel_arguments);
    const Clock::time_point start = Clock::now();
    kernel.Launch(groups, frame.kernel_arguments);
    device.Wait();
    options.times->push_back({variant.calls[index].signature.name, Seconds(start - origin),
                              Seconds(Clock::now() - start)});
  });
}

}  // namespace codegen
