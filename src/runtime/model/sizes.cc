#include "runtime/model/sizes.h"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/runtime/model.h"
#include "runtime/plan/evaluator.h"
#include "runtime/strides.h"
#include "support/float_bits.h"

namespace codegen {
namespace {

std::string DeclaredType(const Parameter& parameter) {
  return fmt::format("{}[{}]", parameter.type.ToString(), fmt::join(parameter.shape, ", "));
}

}  // namespace

ModelSizes::ModelSizes(const ModelPlan& plan, const ModelInputs& inputs)
    : plan_(plan), slots_(plan.interface.slot_count) {
  const FunctionPlan& interface = plan.interface;
  std::vector<bool> is_bound(slots_.size());
  std::vector<std::string_view> names;
  for (size_t i = 0; i < plan.input_count(); ++i) {
    const Parameter& input = interface.parameters[i];
    names.push_back(input.name);
    const auto given = inputs.find(input.name);
    if (given == inputs.end()) {
      throw Error(
          fmt::format("input '{}' is missing; it must be {}", input.name, DeclaredType(input)));
    }
    const Tensor& tensor = given->second;
    if (!tensor || tensor.type() != input.type || tensor.shape().size() != input.shape.size()) {
      throw Error(fmt::format("input '{}' must be {}, but is {}", input.name, DeclaredType(input),
                              tensor.Describe()));
    }
    for (size_t d = 0; d < input.shape.size(); ++d) {
      const PlanExpr& extent = interface.exprs[interface.layouts[i].extents[d]];
      if (extent.op != PlanOp::kSlot || is_bound[extent.value]) continue;
      slots_[extent.value] = tensor.shape()[d];
      is_bound[extent.value] = true;
    }
  }
  for (const auto& [name, tensor] : inputs) {
    if (inputs.size() == names.size() || std::ranges::count(names, name) > 0) continue;
    if (names.empty()) names.emplace_back("none");
    throw Error(
        fmt::format("there is no input '{}'; the inputs are: {}", name, fmt::join(names, ", ")));
  }
}

ModelSizes::ModelSizes(const ModelPlan& plan, const std::map<std::string, int64_t>& symbols)
    : plan_(plan), slots_(plan.interface.slot_count) {
  size_t slot = plan.interface.parameters.size();
  for (const std::string& symbol : plan.interface.symbols) {
    const auto value = symbols.find(symbol);
    if (value == symbols.end() || value->second < 0) {
      throw Error(fmt::format("the symbol '{}' needs a size of 0 or more", symbol));
    }
    slots_[slot++] = value->second;
  }
}

void ModelSizes::CheckRequirements() {
  for (const auto& [condition, message] : plan_.interface.preconditions) {
    if (!PlanEvaluator(plan_.interface, slots_).Holds(condition)) {
      throw ShapeError(message + DescribeValues());
    }
  }
}

void ModelSizes::CheckInputs(const ModelInputs& inputs) {
  for (size_t i = 0; i < plan_.input_count(); ++i) {
    const Parameter& input = plan_.interface.parameters[i];
    const Tensor& tensor = inputs.at(input.name);
    if (tensor.shape() == ShapeOf(plan_.slots[i])) continue;
    throw ShapeError(fmt::format("input '{}' must be {}{}, but is {}", input.name,
                                 DeclaredType(input), DescribeValues(), tensor.Describe()));
  }
}

Scalar ModelSizes::ValueOf(ExprId id) {
  const uint64_t bits = PlanEvaluator(plan_.interface, slots_).Bits(id);
  const DataType type = plan_.interface.exprs[id].type;
  if (type.is_float()) return FloatFromBits(bits, type);
  return type.is_unsigned() ? Scalar(bits) : Scalar(static_cast<int64_t>(bits));
}

Shape ModelSizes::ShapeOf(const ModelSlot& slot) {
  const PlanEvaluator evaluator(plan_.interface, slots_);
  Shape shape;
  shape.reserve(slot.extents.size());
  for (const ExprId extent : slot.extents) shape.push_back(evaluator.Integer(extent));
  return shape;
}

int64_t ModelSizes::BytesOf(const ModelSlot& slot) {
  const Shape shape = ShapeOf(slot);
  CheckShape(slot.type, shape);
  return RangeOf(slot.type, shape, DenseStrides(shape)).size();
}

std::map<std::string, int64_t> ModelSizes::Symbols() const {
  std::map<std::string, int64_t> values;
  size_t slot = plan_.interface.parameters.size();
  for (const std::string& symbol : plan_.interface.symbols)
    values[symbol] = static_cast<int64_t>(slots_[slot++]);
  return values;
}

std::string ModelSizes::DescribeValues() const {
  std::vector<std::string> parts;
  for (const auto& [name, value] : Symbols()) parts.push_back(fmt::format("{} = {}", name, value));
  return parts.empty() ? "" : fmt::format(" ({})", fmt::join(parts, ", "));
}

}  // namespace codegen
