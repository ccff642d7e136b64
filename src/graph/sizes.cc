#include "graph/sizes.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "codegen/graph/model.h"
#include "graph/passes.h"
#include "runtime/strides.h"

namespace codegen::graph {
namespace {

std::string InputNames(const Interface& interface) {
  if (interface.inputs.empty()) return "none";
  return fmt::format("{}", fmt::join(interface.inputs | std::views::keys, ", "));
}

}  // namespace

SymbolValues BindSymbols(const Interface& interface, const std::map<std::string, Tensor>& inputs) {
  SymbolValues values;
  for (const auto& [name, value] : interface.inputs) {
    const auto given = inputs.find(name);
    if (given == inputs.end()) {
      throw Error(fmt::format("input '{}' is missing; it must be {}", name,
                              Describe(value->type, value->shape)));
    }
    const Tensor& tensor = given->second;
    if (!tensor || tensor.type() != value->type || tensor.shape().size() != value->shape.size()) {
      throw Error(fmt::format("input '{}' must be {}, but is {}", name,
                              Describe(value->type, value->shape), tensor.Describe()));
    }
    for (size_t i = 0; i < value->shape.size(); ++i) {
      const auto* symbol = value->shape[i].As<VarNode>();
      if (symbol != nullptr) values.emplace(symbol->name, tensor.shape()[i]);
    }
  }
  if (inputs.size() == interface.inputs.size()) return values;
  std::map<std::string, Tensor> unknown = inputs;
  for (const auto& [name, value] : interface.inputs) unknown.erase(name);
  throw Error(fmt::format("there is no input '{}'; the inputs are: {}", unknown.begin()->first,
                          InputNames(interface)));
}

SizeEvaluator::SizeEvaluator(const Interface& interface, SymbolValues values)
    : interface_(interface), values_(std::move(values)) {
  for (const Var& symbol : interface.symbols) {
    const auto value = values_.find(symbol->name);
    if (value == values_.end() || value->second < 0) {
      throw Error(fmt::format("the symbol '{}' needs a size of 0 or more", symbol->name));
    }
    substitution_.Replace(symbol, MakeIndex(value->second));
  }
}

void SizeEvaluator::CheckRequirements() {
  for (const auto& [condition, message] : interface_.requirements) {
    if (ValueOf(condition).BitsAs(kBool) == 0) throw ShapeError(message + DescribeValues());
  }
}

void SizeEvaluator::CheckInputs(const std::map<std::string, Tensor>& inputs) {
  for (const auto& [name, value] : interface_.inputs) {
    const Tensor& tensor = inputs.at(name);
    if (tensor.shape() == ShapeOf(value)) continue;
    throw ShapeError(fmt::format("input '{}' must be {}{}, but is {}", name,
                                 Describe(value->type, value->shape), DescribeValues(),
                                 tensor.Describe()));
  }
}

Scalar SizeEvaluator::ValueOf(const Expr& expr) {
  if (const auto known = computed_.find(expr); known != computed_.end()) return known->second;
  const Scalar value = ToScalar(analyzer_.Simplify(substitution_.VisitExpr(expr)));
  computed_.emplace(expr, value);
  return value;
}

Shape SizeEvaluator::ShapeOf(const Buffer& value) {
  Shape shape;
  shape.reserve(value->shape.size());
  for (const Expr& extent : value->shape)
    shape.push_back(std::get<int64_t>(ValueOf(extent).value()));
  return shape;
}

int64_t SizeEvaluator::BytesOf(const Buffer& value) {
  const Shape shape = ShapeOf(value);
  CheckShape(value->type, shape);
  return RangeOf(value->type, shape, DenseStrides(shape)).size();
}

std::string SizeEvaluator::DescribeValues() const {
  std::vector<std::string> parts;
  parts.reserve(values_.size());
  for (const auto& [name, value] : values_) parts.push_back(fmt::format("{} = {}", name, value));
  return parts.empty() ? "" : fmt::format(" ({})", fmt::join(parts, ", "));
}

}  // namespace codegen::graph
