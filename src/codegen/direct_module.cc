#include "codegen/direct_module.h"

#include <fmt/core.h>

#include <chrono>
#include <deque>
#include <utility>

#include "codegen/ir/text.h"
#include "codegen/plan/build_input.h"
#include "codegen/plan/extract.h"
#include "runtime/module/impl.h"

namespace codegen {
namespace {

class DirectFunction final : public Function::Impl {
 public:
  DirectFunction(LoweredFunc func, const FunctionPlan& plan, const Backend& backend)
      : func_(std::move(func)), plan_(plan), backend_(backend) {}

  const FunctionPlan& plan() const override { return plan_; }
  const std::shared_ptr<Device>& device() override { return device_; }
  FramePool& frames() override { return frames_; }

  void Prepare(CallFrame& frame) override {
    frame.buffers.clear();
    for (const Parameter& parameter : plan_.parameters) {
      frame.buffers.push_back(
          {.is_used = parameter.is_buffer, .alignment = parameter.type.bytes()});
    }
  }

  void Execute(CallFrame& frame, const CallOptions& options) override {
    Arguments arguments;
    for (size_t i = 0; i < plan_.parameters.size(); ++i) {
      const bool is_staged = i < frame.staged.size() && frame.staged[i];
      arguments.emplace(plan_.parameters[i].name,
                        is_staged ? frame.staged[i] : *frame.arguments[i]);
    }
    const auto start = std::chrono::steady_clock::now();
    backend_.execute(func_, arguments);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (options.times != nullptr) options.times->push_back({plan_.name, 0, elapsed.count()});
  }

 private:
  LoweredFunc func_;
  const FunctionPlan& plan_;
  const Backend& backend_;
  std::shared_ptr<Device> device_ = HostDevice();
  FramePool frames_;
};

class DirectModule final : public Module::Impl {
 public:
  DirectModule(Program program, Target target, const Backend& backend)
      : program_(std::move(program)), target_(std::move(target)), backend_(backend) {
    ProgramPlanner planner(target_);
    for (const LoweredFunc& func : program_.functions) planner.AddFunction(func, {});
    plan_ = planner.Finish().plan;
    plan_.code.emplace_back().source = Print(program_);
    for (size_t i = 0; i < plan_.functions.size(); ++i) {
      functions_.emplace_back(program_.functions[i], plan_.functions[i], backend);
    }
  }

  const ModulePlan& plan() const override { return plan_; }
  const std::shared_ptr<Device>& device() override { return device_; }
  Function::Impl& function(size_t index) override { return functions_[index]; }

  std::shared_ptr<Impl> On(std::shared_ptr<Device> device) const override {
    if (!device->is_host()) {
      throw Error(
          fmt::format("a module for {} cannot run on {}", plan_.target, device->info().name));
    }
    return std::make_shared<DirectModule>(program_, target_, backend_);
  }

  const ModulePlan& compiled_plan() const override {
    throw Error(fmt::format("{} compiles nothing, so there is no module to save; keep the .ir file",
                            plan_.target));
  }

 private:
  Program program_;
  Target target_;
  const Backend& backend_;
  ModulePlan plan_;
  std::shared_ptr<Device> device_ = HostDevice();
  std::deque<DirectFunction> functions_;
};

}  // namespace

Module MakeDirectModule(const Program& program, const Target& target, const BuildOptions& options,
                        const Backend& backend) {
  CheckBuildInput(program, options);
  Program scheduled = program;
  for (LoweredFunc& func : scheduled.functions) {
    const Schedule schedule = ScheduleOf(func, program, options);
    if (!schedule.steps.empty()) func = ApplySchedule(func, schedule);
  }
  return Module(std::make_shared<DirectModule>(std::move(scheduled), target, backend));
}

}  // namespace codegen
