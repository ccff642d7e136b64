#include "runtime/module/arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "runtime/plan/evaluator.h"
#include "runtime/strides.h"

namespace codegen {
namespace {

// "f32[n, c + 2]".
std::string Declaration(const Parameter& parameter) {
  if (!parameter.is_buffer) return fmt::format("a scalar {}", parameter.type.ToString());
  return fmt::format("{}[{}]", parameter.type.ToString(), fmt::join(parameter.shape, ", "));
}

std::string Describe(const Argument& argument) {
  if (const auto* tensor = std::get_if<Tensor>(&argument)) return tensor->Describe();
  return "the scalar " + std::get<Scalar>(argument).ToString();
}

std::string ParameterNames(const FunctionPlan& plan) {
  std::vector<std::string> names;
  for (const Parameter& parameter : plan.parameters) names.push_back(parameter.name);
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

Shape EvaluateAll(const FunctionPlan& plan, CallFrame& frame, const std::vector<ExprId>& ids) {
  const PlanEvaluator evaluator(plan, frame.slots);
  Shape values;
  values.reserve(ids.size());
  for (const ExprId id : ids) values.push_back(evaluator.Integer(id));
  return values;
}

class Binder {
 public:
  Binder(const FunctionPlan& plan, const Device& device, CallFrame& frame)
      : plan_(plan), device_(device), frame_(frame), evaluator_(plan, frame.slots) {}

  void Run() {
    const size_t count = plan_.parameters.size();
    for (size_t i = 0; i < count; ++i) BindGiven(i);
    for (size_t i = 0; i < count; ++i) BindGivenStrides(i);
    for (size_t i = 0; i < count; ++i) RequireBoundExtents(i);
    for (size_t i = 0; i < count; ++i) BindDenseStrides(i);
    // A precondition often says why an extent comes out wrong, so it is reported first.
    CheckPreconditions();
    for (size_t i = 0; i < count; ++i) CheckExtents(i);
    for (size_t i = 0; i < count; ++i) CheckOverlap(i);
  }

 private:
  [[noreturn]] void Fail(size_t parameter, std::string_view message) const {
    FailCall(plan_, fmt::format("argument '{}' {}", plan_.parameters[parameter].name, message));
  }
  [[noreturn]] void FailMismatch(size_t i, std::string_view detail = "") const {
    Fail(i, fmt::format("must be {}{}, but is {}", Declaration(plan_.parameters[i]), detail,
                        Describe(*frame_.arguments[i])));
  }

  bool HasTensor(size_t i) const {
    return plan_.parameters[i].is_buffer && frame_.arguments[i] != nullptr;
  }

  // The symbol that `id` is, if it has no value yet.
  std::optional<size_t> UnboundSymbol(ExprId id) const {
    const PlanExpr& expr = plan_.exprs[id];
    const size_t symbol = expr.value - plan_.parameters.size();
    const bool is_symbol = expr.op == PlanOp::kSlot && symbol < plan_.symbols.size();
    return is_symbol && frame_.binders[symbol] < 0 ? std::optional(symbol) : std::nullopt;
  }

  void BindIfUnbound(ExprId id, int64_t value, size_t parameter) {
    if (const std::optional<size_t> symbol = UnboundSymbol(id)) {
      frame_.slots[plan_.exprs[id].value] = value;
      frame_.binders[*symbol] = static_cast<int>(parameter);
    }
  }

  void BindGiven(size_t i) {
    const Parameter& parameter = plan_.parameters[i];
    const Argument* argument = frame_.arguments[i];
    if (argument == nullptr) {
      if (parameter.is_buffer && parameter.access == Access::kOut) return;
      Fail(i, fmt::format("is missing; it must be {}", Declaration(parameter)));
    }
    if (parameter.is_buffer != std::holds_alternative<Tensor>(*argument)) FailMismatch(i);
    if (parameter.is_buffer) return BindTensor(i, std::get<Tensor>(*argument));
    try {
      frame_.slots[i] = std::get<Scalar>(*argument).BitsAs(parameter.type);
    } catch (const Error&) {
      FailMismatch(i);
    }
  }

  void BindTensor(size_t i, const Tensor& tensor) {
    const std::vector<ExprId>& extents = plan_.layouts[i].extents;
    if (!tensor || tensor.type() != plan_.parameters[i].type ||
        tensor.shape().size() != extents.size()) {
      FailMismatch(i);
    }
    if (tensor.device().get() != &device_ && !tensor.device()->is_host()) {
      const std::string& name = tensor.device()->info().name;
      Fail(i, fmt::format("must be on {}{}, but is on {}{}", device_.info().name,
                          device_.is_host() ? "" : " or the host", name,
                          name == device_.info().name ? " in another context" : ""));
    }
    for (size_t d = 0; d < extents.size(); ++d) BindIfUnbound(extents[d], tensor.shape()[d], i);
  }

  // Takes the tensor's own strides unless they contradict a constant. Then it will be copied.
  void BindGivenStrides(size_t i) {
    const std::vector<ExprId>& strides = plan_.layouts[i].strides;
    if (strides.empty() || !HasTensor(i)) return;
    const Tensor& tensor = frame_.tensor(i);
    for (size_t d = 0; d < strides.size(); ++d) {
      const PlanExpr& declared = plan_.exprs[strides[d]];
      const int64_t given = tensor.strides()[d];
      const bool contradicts = declared.op == PlanOp::kConstant && tensor.shape()[d] > 1 &&
                               given != static_cast<int64_t>(declared.value);
      if (given < 0 || contradicts) return;
    }
    for (size_t d = 0; d < strides.size(); ++d) BindIfUnbound(strides[d], tensor.strides()[d], i);
  }

  void RequireBoundExtents(size_t i) const {
    for (const ExprId extent : plan_.layouts[i].extents) {
      if (const std::optional<size_t> symbol = UnboundSymbol(extent)) {
        Fail(i, fmt::format("is missing, and cannot be allocated because only it determines {}",
                            plan_.symbols[*symbol]));
      }
    }
  }

  void BindDenseStrides(size_t i) {
    const std::vector<ExprId>& strides = plan_.layouts[i].strides;
    if (std::ranges::none_of(strides, [&](ExprId id) { return UnboundSymbol(id).has_value(); })) {
      return;
    }
    const Shape dense = DenseStrides(HasTensor(i) ? frame_.tensor(i).shape() : CheckedShape(i));
    for (size_t d = 0; d < strides.size(); ++d) BindIfUnbound(strides[d], dense[d], i);
  }

  Shape CheckedShape(size_t i) const {
    try {
      Shape shape = DeclaredShape(plan_, frame_, i);
      CheckShape(plan_.parameters[i].type, shape);
      return shape;
    } catch (const Error& error) {
      Fail(i, fmt::format("must be {}{}: {}", Declaration(plan_.parameters[i]),
                          DescribeValues(plan_, frame_), error.what()));
    }
  }

  void CheckPreconditions() const {
    for (const auto& [condition, text] : plan_.preconditions) {
      if (evaluator_.Holds(condition)) continue;
      FailCall(plan_, fmt::format("the precondition `{}` does not hold{}", text,
                                  DescribeValues(plan_, frame_)));
    }
  }

  bool HasDeclaredShape(size_t i) const {
    try {
      return std::ranges::equal(plan_.layouts[i].extents, frame_.tensor(i).shape(), {},
                                [&](ExprId id) { return evaluator_.Integer(id); });
    } catch (const IndexOverflow&) {
      return false;
    }
  }

  void CheckExtents(size_t i) const {
    if (!plan_.parameters[i].is_buffer || (HasTensor(i) && HasDeclaredShape(i))) return;
    const Shape shape = CheckedShape(i);
    if (!HasTensor(i)) return;
    const std::string expected = DescribeShape(plan_.parameters[i].type, shape);
    const bool is_constant = expected == Declaration(plan_.parameters[i]);
    FailMismatch(i, is_constant ? "" : fmt::format(", here {}{}", expected, SymbolSources(i)));
  }

  // " with n from 'x'" for the extents of parameter i that another parameter has bound.
  std::string SymbolSources(size_t i) const {
    std::string text;
    const std::vector<ExprId>& extents = plan_.layouts[i].extents;
    for (size_t d = 0; d < extents.size(); ++d) {
      const PlanExpr& expr = plan_.exprs[extents[d]];
      const size_t symbol = expr.value - plan_.parameters.size();
      if (expr.op != PlanOp::kSlot || symbol >= plan_.symbols.size()) continue;
      if (evaluator_.Integer(extents[d]) == frame_.tensor(i).shape()[d]) continue;
      text += fmt::format(" {} {} from '{}'", text.empty() ? "with" : "and", plan_.symbols[symbol],
                          plan_.parameters[frame_.binders[symbol]].name);
    }
    return text;
  }

  void CheckOverlap(size_t i) const {
    if (!HasTensor(i) || plan_.parameters[i].access == Access::kIn) return;
    const Tensor& output = frame_.tensor(i);
    if (!output.is_dense() && OverlapsItself(output.shape(), output.strides())) {
      Fail(i, fmt::format("is written, but {} with strides [{}] overlaps itself", output.Describe(),
                          fmt::join(output.strides(), ", ")));
    }
    for (size_t other = 0; other < plan_.parameters.size(); ++other) {
      if (other != i && HasTensor(other) && Overlap(output, frame_.tensor(other))) {
        Fail(i,
             fmt::format("is written, but overlaps argument '{}'", plan_.parameters[other].name));
      }
    }
  }

  const FunctionPlan& plan_;
  const Device& device_;
  CallFrame& frame_;
  PlanEvaluator evaluator_;
};

}  // namespace

void FailCall(const FunctionPlan& plan, std::string_view message) {
  throw Error(fmt::format("{}: {}", plan.name, message));
}

std::vector<Argument> OrderArguments(const FunctionPlan& plan, const Arguments& arguments) {
  std::vector<Argument> in_order(plan.parameters.size());
  for (const auto& [name, argument] : arguments) {
    const auto parameter = std::ranges::find(plan.parameters, name, &Parameter::name);
    if (parameter == plan.parameters.end()) {
      FailCall(plan, fmt::format("there is no parameter '{}'; the parameters are: {}", name,
                                 ParameterNames(plan)));
    }
    const auto* tensor = std::get_if<Tensor>(&argument);
    if (tensor != nullptr && !*tensor) {
      FailCall(plan, fmt::format("argument '{}' must be {}, but is a null tensor", name,
                                 Declaration(*parameter)));
    }
    in_order[parameter - plan.parameters.begin()] = argument;
  }
  return in_order;
}

void GatherArguments(const FunctionPlan& plan, std::span<const Argument> arguments,
                     CallFrame& frame) {
  if (arguments.size() != plan.parameters.size()) {
    FailCall(plan, fmt::format("expected {} arguments ({}), but got {}", plan.parameters.size(),
                               ParameterNames(plan), arguments.size()));
  }
  for (const Argument& argument : arguments) frame.arguments.push_back(&argument);
}

void BindArguments(const FunctionPlan& plan, const Device& device, CallFrame& frame) {
  frame.slots.assign(plan.slot_count, 0);
  frame.binders.assign(plan.symbols.size(), -1);
  Binder(plan, device, frame).Run();
}

Shape DeclaredShape(const FunctionPlan& plan, CallFrame& frame, size_t parameter) {
  return EvaluateAll(plan, frame, plan.layouts[parameter].extents);
}

Shape DeclaredStrides(const FunctionPlan& plan, CallFrame& frame, size_t parameter) {
  const std::vector<ExprId>& strides = plan.layouts[parameter].strides;
  if (strides.empty()) return DenseStrides(DeclaredShape(plan, frame, parameter));
  return EvaluateAll(plan, frame, strides);
}

bool HasDeclaredStrides(const FunctionPlan& plan, CallFrame& frame, size_t parameter) {
  const Tensor& tensor = frame.tensor(parameter);
  if (plan.layouts[parameter].strides.empty()) return tensor.is_dense();
  return SamePlacement(tensor.shape(), tensor.strides(), DeclaredStrides(plan, frame, parameter));
}

std::string DescribeValues(const FunctionPlan& plan, const CallFrame& frame) {
  std::vector<std::string> values;
  const size_t count = plan.parameters.size();
  for (size_t i = 0; i < plan.symbols.size(); ++i) {
    if (frame.binders[i] < 0) continue;
    values.push_back(fmt::format("{} = {}", plan.symbols[i], frame.slots[count + i]));
  }
  for (size_t i = 0; i < count; ++i) {
    if (plan.parameters[i].is_buffer) continue;
    values.push_back(fmt::format("{} = {}", plan.parameters[i].name,
                                 std::get<Scalar>(*frame.arguments[i]).ToString()));
  }
  return values.empty() ? "" : fmt::format(" ({})", fmt::join(values, ", "));
}

}  // namespace codegen
