#include <algorithm>

#include "codegen/ir/make.h"
#include "graph/passes.h"

namespace codegen::graph {
namespace {

// Views of views grow, and at this size one is computed like any other map.
constexpr int64_t kLargestView = 160;
constexpr int64_t kLargestFill = 24;

bool IsCheapFill(const Expr& value) {
  if (!value.is_pure() || value->size > kLargestFill) return false;
  bool is_cheap = true;
  ForEachExpr(value, [&](const Expr& part) {
    const auto* node = part.As<OpNode>();
    is_cheap = is_cheap && (node == nullptr || InfoOf(node->op).max_ulps < 1);
  });
  return is_cheap;
}

bool IsView(const Expr& value) {
  if (value->size > kLargestView) return false;
  if (const auto* load = value.As<LoadNode>()) return AreLinear(load->indices);
  const auto* pad = value.As<IfExprNode>();
  if (pad == nullptr || value.is_pure()) return IsCheapFill(value);
  return pad->condition.is_pure() && IsView(pad->then_value) && IsView(pad->else_value) &&
         (pad->then_value.is_pure() || pad->else_value.is_pure());
}

}  // namespace

Dataflow InlineViews(const Dataflow& flow) {
  Dataflow result = flow.WithoutNodes();
  // A read that may be out of range stays one, so that it is checked against the view's own shape.
  const auto look_through = [&](const Expr& expr, bool is_in_range) {
    const auto* load = expr.As<LoadNode>();
    const Node& source = result.NodeOf(load->buffer);
    if (is_in_range && source.kind == Node::Kind::kConstant && source.constant.size() == 1) {
      return LiteralAt(source.constant, 0);
    }
    const bool is_free = source.kind == Node::Kind::kMap && IsView(source.formula.value);
    return is_in_range && is_free ? source.formula.At(load->indices) : expr;
  };
  const auto keep = [](const Expr& load, bool /*is_in_range*/) { return load; };
  for (const Node& node : flow.nodes()) {
    if (node.kind != Node::Kind::kMap) {
      result.Add(node);
      continue;
    }
    Formula formula = {node.formula.axes, RewriteLoads(node.formula, flow.context, look_through)};
    if (formula.value->hash != node.formula.value->hash || formula.value->has_block) {
      formula.value = RewriteLoads(formula, flow.context, keep);
    }
    result.Add(MakeMapNode(node.label, node.result(), std::move(formula)));
  }
  return result.Pruned();
}

Dataflow SeparateOutputs(const Dataflow& flow) {
  Dataflow result = flow;
  BufferSet taken;
  for (auto& [name, value] : result.outputs) {
    const Node* owner = &flow.NodeOf(value);
    const Buffer memory = owner->kind == Node::Kind::kAlias ? owner->sources[0] : value;
    owner = &flow.NodeOf(memory);
    const bool is_computed = owner->kind == Node::Kind::kMap || owner->kind == Node::Kind::kCall;
    if (is_computed && taken.insert(memory.get()).second) continue;
    const std::vector<Axis> axes = AxesOver(value->shape);
    const Buffer copy = MakeValue(value->type, value->shape);
    result.Add(MakeMapNode("copy", copy, {axes, MakeLoad(value, IndicesOver(axes))}));
    value = copy;
  }
  return result;
}

}  // namespace codegen::graph
