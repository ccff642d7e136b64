#include "graph/dataflow.h"

#include <algorithm>
#include <set>

#include "codegen/ir/make.h"

namespace codegen::graph {
namespace {

bool NamesSymbols(const Node& node, const std::vector<Var>& symbols) {
  std::vector<Expr> exprs;
  for (const Buffer& result : node.results) {
    exprs.insert(exprs.end(), result->shape.begin(), result->shape.end());
  }
  if (node.formula.value) exprs.push_back(node.formula.value);
  for (const Operand& operand : node.operands) {
    if (operand.scalar) exprs.push_back(operand.scalar);
  }
  VarSet set;
  for (const Var& symbol : symbols) set.insert(symbol.get());
  return !set.empty() && std::ranges::any_of(exprs, [&](const Expr& e) { return Uses(e, set); });
}

}  // namespace

Node MakeMapNode(std::string label, Buffer result, Formula formula) {
  return {.kind = Node::Kind::kMap,
          .label = std::move(label),
          .results = {std::move(result)},
          .sources = FindFreeUses(formula.value).reads,
          .formula = std::move(formula)};
}

Node MakeConstantNode(Buffer result, Tensor tensor) {
  return {
      .kind = Node::Kind::kConstant, .results = {std::move(result)}, .constant = std::move(tensor)};
}

Buffer MakeValue(DataType type, std::vector<Expr> shape) {
  return MakeBuffer({.name = "tensor", .type = type, .shape = std::move(shape)});
}

std::vector<Expr> ExtentsOf(const Shape& shape) {
  std::vector<Expr> extents;
  extents.reserve(shape.size());
  for (const int64_t extent : shape) extents.push_back(MakeIndex(extent));
  return extents;
}

Shape ConstantShape(const Buffer& value) {
  Shape shape;
  for (const Expr& extent : value->shape) {
    const std::optional<int64_t> size = AsInt(extent);
    if (!size) throw Error("an extent overflows 64 bits");
    shape.push_back(*size);
  }
  return shape;
}

const Node& Dataflow::Add(Node node) {
  node.depends_on_inputs = node.kind == Node::Kind::kInput;
  node.depends_on_symbols = NamesSymbols(node, context.symbols);
  for (const Buffer& source : node.sources) {
    node.depends_on_inputs |= NodeOf(source).depends_on_inputs;
    node.depends_on_symbols |= NodeOf(source).depends_on_symbols;
  }
  for (const Buffer& result : node.results) positions_[result.get()] = nodes_.size();
  return nodes_.emplace_back(std::move(node));
}

Dataflow Dataflow::WithoutNodes() const {
  Dataflow empty;
  empty.context = context;
  empty.outputs = outputs;
  return empty;
}

std::vector<const Node*> Dataflow::NodesBehind(
    std::vector<Buffer> values, const std::function<bool(const Node&)>& is_leaf) const {
  std::set<const Node*> found;
  while (!values.empty()) {
    const Node& node = NodeOf(values.back());
    values.pop_back();
    if (!found.insert(&node).second || (is_leaf && is_leaf(node))) continue;
    values.insert(values.end(), node.sources.begin(), node.sources.end());
  }
  return {found.begin(), found.end()};
}

Dataflow Dataflow::Pruned() const {
  std::vector<Buffer> needed;
  needed.reserve(outputs.size());
  for (const auto& [name, value] : outputs) needed.push_back(value);
  Dataflow pruned = WithoutNodes();
  for (const Node* node : NodesBehind(std::move(needed))) pruned.Add(*node);
  return pruned;
}

}  // namespace codegen::graph
