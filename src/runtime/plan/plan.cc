#include "runtime/plan/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "codegen/support/error.h"

namespace codegen {
namespace {

class FunctionValidator {
 public:
  FunctionValidator(const ModulePlan& module, const FunctionPlan& plan)
      : module_(module), plan_(plan) {}

  void Run() const {
    const size_t named_slots = plan_.parameters.size() + plan_.symbols.size();
    Require(plan_.slot_count >= static_cast<int64_t>(named_slots), "it has too few slots");
    CheckExprs();
    CheckParameters();
    for (const Precondition& precondition : plan_.preconditions) CheckExpr(precondition.condition);
    for (const VariantPlan& variant : plan_.variants) {
      CheckExpr(variant.condition);
      Require(InRange(variant.code, module_.code.size()), "a variant has no code");
      for (const KernelCall& call : variant.calls) CheckCall(call, variant);
      CheckSteps(variant.steps, variant, 0);
    }
  }

 private:
  static bool InRange(int64_t index, size_t size) {
    return index >= 0 && static_cast<size_t>(index) < size;
  }
  static bool IsScalarType(DataType type) {
    return type == kIndex || std::ranges::find(kTensorTypes, type) != std::end(kTensorTypes);
  }

  void Require(bool holds, std::string_view otherwise) const {
    if (!holds) throw Error(fmt::format("the plan of {} is not valid: {}", plan_.name, otherwise));
  }
  void CheckExpr(ExprId id) const {
    Require(InRange(id, plan_.exprs.size()), "an expression is missing");
  }
  void CheckSlot(int64_t slot) const {
    Require(InRange(slot, plan_.slot_count), "a slot is out of range");
  }

  void CheckExprs() const {
    std::vector<int> depths;
    for (const PlanExpr& expr : plan_.exprs) {
      Require(IsScalarType(expr.type), "an expression's type is not a scalar");
      if (expr.op == PlanOp::kSlot) CheckSlot(static_cast<int64_t>(expr.value));
      int depth = 0;
      for (int i = 0; i < InfoOf(expr.op).operands; ++i) {
        Require(InRange(expr.operands[i], depths.size()), "an operand does not precede its use");
        depth = std::max(depth, depths[expr.operands[i]]);
      }
      Require(depth < kMaxPlanExprDepth, "an expression is too deep");
      depths.push_back(depth + 1);
    }
  }

  void CheckParameters() const {
    Require(plan_.layouts.size() == plan_.parameters.size(), "a parameter has no layout");
    for (size_t i = 0; i < plan_.layouts.size(); ++i) {
      const auto& [extents, strides, overwritten] = plan_.layouts[i];
      Require(IsScalarType(plan_.parameters[i].type), "a parameter's type is not a scalar");
      Require(extents.size() == plan_.parameters[i].shape.size() &&
                  (strides.empty() || strides.size() == extents.size()),
              "a parameter's ranks disagree");
      for (const ExprId id : extents) CheckExpr(id);
      for (const ExprId id : strides) CheckExpr(id);
    }
  }

  void CheckCall(const KernelCall& call, const VariantPlan& variant) const {
    Require(call.arguments.size() == call.signature.params.size(), "a launch lacks arguments");
    for (const int size : call.signature.group_size) Require(size >= 1, "a group is empty");
    for (const ExprId id : call.groups) CheckExpr(id);
    const size_t parameters = plan_.parameters.size();
    for (size_t i = 0; i < call.arguments.size(); ++i) {
      const KernelParam& param = call.signature.params[i];
      const CallArgument& argument = call.arguments[i];
      if (param.kind != ParamKind::kStatus) CheckExpr(argument.value);
      if (param.kind != ParamKind::kBuffer) continue;
      if (param.storage == Storage::kImage) CheckExpr(argument.image_width);
      Require(InRange(argument.buffer, parameters + variant.workspace.size()),
              "a buffer is out of range");
      if (!InRange(argument.buffer, parameters)) continue;
      const Parameter& given = plan_.parameters[argument.buffer];
      Require(given.is_buffer, "a scalar is passed as a buffer");
      Require(param.access == Access::kIn || given.access != Access::kIn, "an input is written");
    }
  }

  void CheckSteps(const std::vector<PlanStep>& steps, const VariantPlan& variant, int depth) const {
    Require(depth <= kMaxStepNesting, "its steps nest too deeply");
    for (const PlanStep& step : steps) {
      switch (step.kind) {
        case StepKind::kFor:
          CheckExpr(step.end);
          [[fallthrough]];
        case StepKind::kLet:
          CheckSlot(step.index);
          [[fallthrough]];
        case StepKind::kIf:
          CheckExpr(step.value);
          break;
        case StepKind::kFault:
          Require(InRange(step.index, module_.fault_messages.size()), "a fault has no message");
          break;
        case StepKind::kLaunch:
          Require(InRange(step.index, variant.calls.size()), "a launch has no kernel");
          break;
      }
      CheckSteps(step.body, variant, depth + 1);
      CheckSteps(step.otherwise, variant, depth + 1);
    }
  }

  const ModulePlan& module_;
  const FunctionPlan& plan_;
};

}  // namespace

void Validate(const ModulePlan& plan) {
  TargetSpec::Parse(plan.target);
  if (plan.code.empty()) throw Error("the module holds no code");
  for (const FunctionPlan& function : plan.functions) FunctionValidator(plan, function).Run();
}

std::string SourceOf(const DeviceCode& code) {
  if (!code.source.empty()) return code.source;
  std::string text;
  for (const auto& [name, source] : code.kernel_sources) {
    text += fmt::format("{}// {}\n{}", text.empty() ? "" : "\n", name, source);
  }
  return text;
}

}  // namespace codegen
