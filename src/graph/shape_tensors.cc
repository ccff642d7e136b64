// Works out small integer tensors that are computed from shapes, element by element and in terms of
// the symbols.

#include <algorithm>
#include <optional>

#include "graph/graph_impl.h"
#include "graph/passes.h"
#include "ir/substitute.h"
#include "transform/combiner.h"

namespace codegen::graph {
namespace {

constexpr int64_t kMostElements = 4096;
constexpr int64_t kLargestElement = 512;

using Elements = std::optional<std::vector<Expr>>;

// An extent fits in each of these, so their arithmetic is that of indices.
bool HoldsIndices(DataType type) { return type.is_signed() && type.bits >= 32; }

bool IsIndexArithmetic(Op op) {
  return (op >= Op::kAdd && op <= Op::kMax) || (op >= Op::kAnd && op <= Op::kNot) ||
         IsComparison(op) || op == Op::kSelect;
}

// Rewrites one element of a formula with indices and bools alone.
class ElementEvaluator : public IRMutator {
 public:
  struct Unknown : std::exception {};

  explicit ElementEvaluator(const Graph::Impl& graph) : graph_(graph) {}

  Expr Evaluate(const Expr& expr) {
    Expr value = graph_.analyzer.Simplify(VisitExpr(expr));
    if (value->size > kLargestElement) throw Unknown();
    return value;
  }

  Expr VisitExpr(const Expr& expr) override {
    const bool is_known_type = HoldsIndices(expr.type()) || expr.type().is_bool();
    const auto* node = expr.As<OpNode>();
    if (!is_known_type || expr->kind == ExprKind::kBitcast || expr->kind == ExprKind::kCall ||
        (node != nullptr && !IsIndexArithmetic(node->op))) {
      throw Unknown();
    }
    return IRMutator::VisitExpr(expr);
  }

 protected:
  Expr VisitExpr_(const IntImmNode* node) override {
    return node->type.is_bool() ? Expr(node) : MakeIndex(node->value);
  }

  Expr VisitExpr_(const CastNode* node) override {
    return MakeCast(node->type.is_bool() ? kBool : kIndex, VisitExpr(node->value));
  }

  Expr VisitExpr_(const IfExprNode* node) override {
    const std::optional<int64_t> holds = AsInt(Evaluate(node->condition));
    if (!holds) return IRMutator::VisitExpr_(node);
    return VisitExpr(*holds != 0 ? node->then_value : node->else_value);
  }

  Expr VisitExpr_(const LoadNode* node) override {
    const Elements& elements = graph_.known_indices.at(node->buffer.get());
    if (!elements) throw Unknown();
    const Shape shape = ConstantShape(node->buffer);
    int64_t position = 0;
    for (size_t i = 0; i < shape.size(); ++i) {
      const int64_t index = AsInt(Evaluate(node->indices[i])).value_or(-1);
      if (index < 0 || index >= shape[i]) throw Unknown();
      position = position * shape[i] + index;
    }
    return (*elements)[position];
  }

  Expr VisitExpr_(const BlockExprNode* node) override {
    Define(node->body);
    return VisitExpr(node->value);
  }

 private:
  void Define(const Stmt& body) {
    for (const Stmt& stmt : Statements(body)) {
      if (const auto* let = stmt.As<LetNode>()) {
        Replace(let->var, Evaluate(let->value));
      } else {
        Unroll(stmt.As<ReduceNode>()->fold);
      }
    }
  }

  void Unroll(const Fold& fold) {
    const Axis& axis = fold.axes[0];
    const int64_t terms = AsInt(axis.begin) == 0 ? AsInt(axis.end).value_or(0) : 0;
    if (fold.axes.size() > 1 || fold.values.size() > 1 || terms <= 0 || terms > kMostElements ||
        fold.combiner.kind == CombinerKind::kCustom) {
      throw Unknown();
    }
    Expr total;
    for (int64_t i = 0; i < terms; ++i) {
      Replace(axis.var, MakeIndex(i));
      Define(fold.body);
      const Expr term = Evaluate(fold.values[0]);
      std::vector<Stmt> unused;
      total = total ? Evaluate(Combine(fold.combiner, {total}, {term}, unused)[0]) : term;
    }
    Replace(fold.results[0], total);
  }

  const Graph::Impl& graph_;
};

Elements ConstantElements(const Tensor& tensor) {
  std::vector<Expr> elements;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const Expr literal = LiteralAt(tensor, i);
    const int64_t value = literal.As<IntImmNode>()->value;
    if (tensor.type().is_unsigned() && value < 0) return std::nullopt;
    elements.push_back(tensor.type().is_bool() ? literal : MakeIndex(value));
  }
  return elements;
}

Elements MapElements(const Graph::Impl& graph, const Node& node, int64_t count) {
  const Shape shape = ConstantShape(node.result());
  std::vector<Expr> elements;
  std::vector<Expr> indices(shape.size());
  try {
    for (int64_t position = 0; position < count; ++position) {
      int64_t rest = position;
      for (size_t i = shape.size(); i-- > 0; rest /= shape[i])
        indices[i] = MakeIndex(rest % shape[i]);
      elements.push_back(ElementEvaluator(graph).Evaluate(node.formula.At(indices)));
    }
  } catch (const ElementEvaluator::Unknown&) {
    return std::nullopt;
  }
  return elements;
}

Elements ElementsOf(const Graph::Impl& graph, const Buffer& value) {
  const auto is_constant = [](const Expr& extent) { return AsInt(extent).has_value(); };
  if (value->type.is_float() || !std::ranges::all_of(value->shape, is_constant))
    return std::nullopt;
  const int64_t count = AsInt(graph.analyzer.Simplify(ProductOf(value->shape))).value_or(INT64_MAX);
  if (count > kMostElements) return std::nullopt;
  const Node& node = graph.flow.NodeOf(value);
  if (node.kind == Node::Kind::kConstant) return ConstantElements(node.constant);
  if (node.is_constant()) return ConstantElements(EvaluateConstants(graph.flow, {value})[0]);
  if (node.kind == Node::Kind::kAlias) return graph.known_indices.at(node.sources[0].get());
  return node.kind == Node::Kind::kMap ? MapElements(graph, node, count) : std::nullopt;
}

}  // namespace

Elements Graph::EvaluateIndices(const Value& value) const {
  const Dataflow& flow = impl_->flow;
  if (flow.NodeOf(impl_->Own(value)).depends_on_inputs) return std::nullopt;
  auto& known = impl_->known_indices;
  const auto is_leaf = [&](const Node& node) {
    return node.is_constant() || known.contains(node.result().get());
  };
  for (const Node* node : flow.NodesBehind({value.buffer()}, is_leaf)) {
    for (const Buffer& result : node->results) {
      if (!known.contains(result.get())) known.emplace(result.get(), ElementsOf(*impl_, result));
    }
  }
  Elements elements = known.at(value.buffer().get());
  if (!elements) return std::nullopt;
  for (Expr& element : *elements) element = impl_->analyzer.Simplify(MakeCast(kIndex, element));
  return elements;
}

}  // namespace codegen::graph
