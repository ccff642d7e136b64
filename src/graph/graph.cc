#include "codegen/graph/graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "codegen/ir/text.h"
#include "codegen/runtime/device.h"
#include "graph/graph_impl.h"
#include "graph/passes.h"

namespace codegen::graph {
namespace {

void CheckElementType(DataType type) {
  if (std::ranges::find(kTensorTypes, type) != std::end(kTensorTypes)) return;
  throw Error(fmt::format("a tensor cannot hold {}", type.ToString()));
}

void CheckNameIsFree(const std::vector<std::pair<std::string, Buffer>>& named,
                     const std::string& name, std::string_view what) {
  if (std::ranges::any_of(named, [&](const auto& entry) { return entry.first == name; })) {
    throw Error(fmt::format("the graph has an {} named '{}' already", what, name));
  }
}

std::vector<std::string> Spell(const std::vector<Expr>& shape) {
  std::vector<std::string> extents;
  extents.reserve(shape.size());
  for (const Expr& extent : shape) extents.push_back(Print(extent));
  return extents;
}

// The passes over a graph know loads, `let`s and reduces, and nothing that writes memory.
void CheckIsFormula(const Expr& value) {
  const Stmt root = MakeLet(MakeVar("", value.type()), value);
  ForEachStmt(root, [](const Stmt& stmt) {
    const StmtKind kind = stmt->kind;
    if (kind == StmtKind::kBlock || kind == StmtKind::kLet || kind == StmtKind::kReduce) return;
    throw Error("a formula can hold no statements but `let` and `reduce`; use Call for the rest");
  });
  ForEachExpr(root, [](const Expr& expr) {
    const auto* load = expr.As<LoadNode>();
    if (expr.type().is_vector() || (load != nullptr && load->mask)) {
      throw Error("a formula cannot use vectors or masks");
    }
  });
}

}  // namespace

std::string Describe(DataType type, const std::vector<Expr>& shape) {
  return fmt::format("{}[{}]", type.ToString(), fmt::join(Spell(shape), ", "));
}

const Buffer& Graph::Impl::Own(const Value& value) const {
  if (!value) throw Error("the value is null");
  if (!flow.Has(value.buffer())) throw Error("the value belongs to another graph");
  return value.buffer();
}

void Graph::Impl::CheckOwn(const FreeUses& uses) const {
  for (const Buffer& buffer : uses.reads) Own(Value(buffer));
  for (const Var& var : uses.vars) {
    const auto is_it = [&](const Var& symbol) { return symbol.SameAs(var); };
    if (std::ranges::any_of(interface.symbols, is_it)) continue;
    throw Error(fmt::format("'{}' is neither a symbol of this graph nor an index of this formula",
                            var->name));
  }
}

Expr Graph::Impl::OverSymbols(const Expr& expr, std::string_view what) const {
  if (!expr) throw Error(fmt::format("{} is null", what));
  if (!expr.is_pure()) throw Error(fmt::format("{} cannot depend on a tensor's elements", what));
  CheckOwn(FindFreeUses(expr));
  return analyzer.Simplify(expr);
}

std::vector<Expr> Graph::Impl::Extents(const std::vector<Expr>& shape) {
  std::vector<Expr> extents;
  for (const Expr& given : shape) {
    const Expr& extent = extents.emplace_back(OverSymbols(given, "an extent"));
    if (extent.type() != kIndex) {
      throw Error(fmt::format("an extent must be an index, not {}", extent.type().ToString()));
    }
    if (AsInt(extent).value_or(0) < 0) {
      throw Error(fmt::format("the extent {} is negative", Print(extent)));
    }
  }
  for (const Expr& extent : extents) {
    if (AsInt(extent)) continue;
    Require(extent >= 0, Labelled(fmt::format("the extent {} is negative", Print(extent))));
  }
  return extents;
}

void Graph::Impl::Require(const Expr& condition, std::string message) {
  const Expr simple = OverSymbols(condition, "a requirement");
  if (simple.type() != kBool) throw Error("a requirement must be a bool");
  if (analyzer.CanProve(simple)) return;
  if (AsInt(simple) == 0) throw Error(message);
  interface.requirements.emplace_back(simple, std::move(message));
  flow.context.preconditions.push_back(simple);
  analyzer.Assume(simple);
}

std::string Graph::Impl::Labelled(const std::string& message) const {
  return label.empty() ? message : label + ": " + message;
}

Graph::Graph() : impl_(std::make_unique<Impl>()) {}
Graph::Graph(Graph&&) noexcept = default;
Graph& Graph::operator=(Graph&&) noexcept = default;
Graph::~Graph() = default;

Var Graph::Symbol(std::string name) {
  for (const Var& symbol : impl_->interface.symbols) {
    if (symbol->name == name) return symbol;
  }
  Var symbol = MakeVar(std::move(name));
  impl_->interface.symbols.push_back(symbol);
  impl_->flow.context.symbols.push_back(symbol);
  impl_->analyzer.AssumeModerate(symbol);
  impl_->analyzer.Assume(symbol >= 0);
  return symbol;
}

void Graph::Require(const Expr& condition, std::string message) {
  impl_->Require(condition, std::move(message));
}

void Graph::SetLabel(std::string label) { impl_->label = std::move(label); }

Value Graph::Input(std::string name, DataType type, const IndexList& shape) {
  CheckElementType(type);
  CheckNameIsFree(impl_->interface.inputs, name, "input");
  std::vector<Expr> extents = impl_->Extents(shape);
  // A symbol must stay bare to be bound, whatever it has been required to equal.
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i]->kind == ExprKind::kVar) extents[i] = shape[i];
  }
  const Buffer result = MakeValue(type, std::move(extents));
  impl_->flow.Add({.kind = Node::Kind::kInput, .results = {result}});
  impl_->interface.inputs.emplace_back(std::move(name), result);
  return Value(result);
}

Value Graph::Constant(Tensor tensor) {
  if (!tensor) throw Error("a constant cannot be a null tensor");
  if (!tensor.device()->is_host() || !tensor.is_dense()) tensor = tensor.CopyTo();
  const Buffer result = MakeValue(tensor.type(), ExtentsOf(tensor.shape()));
  impl_->flow.Add(MakeConstantNode(result, std::move(tensor)));
  return Value(result);
}

void Graph::Output(std::string name, const Value& value) {
  CheckNameIsFree(impl_->flow.outputs, name, "output");
  impl_->flow.outputs.emplace_back(std::move(name), impl_->Own(value));
}

Value Graph::Map(const IndexList& shape, const Spread<Expr>& formula) {
  std::vector<Expr> extents = impl_->Extents(shape);
  std::vector<Axis> axes = AxesOver(extents);
  Expr value = ToTree(formula(IndicesOver(axes)));
  if (value.type() == kIndex) value = MakeCast(kI64, value);
  CheckElementType(value.type());
  CheckIsFormula(value);
  impl_->CheckOwn(FindFreeUses(MakeParallel(axes, MakeLet(MakeVar("", value.type()), value))));
  const Buffer result = MakeValue(value.type(), std::move(extents));
  impl_->flow.Add(MakeMapNode(impl_->label, result, {std::move(axes), value}));
  return Value(result);
}

std::optional<Tensor> Graph::Evaluate(const Value& value) const {
  if (!impl_->flow.NodeOf(impl_->Own(value)).is_constant()) return std::nullopt;
  return EvaluateConstants(impl_->flow, {value.buffer()})[0];
}

Expr Graph::Simplify(const Expr& expr) const { return impl_->OverSymbols(expr, "the expression"); }

bool Graph::CanProve(const Expr& condition) const {
  const Expr simple = impl_->OverSymbols(condition, "the condition");
  if (simple.type() != kBool) throw Error("a condition must be a bool");
  return impl_->analyzer.CanProve(simple);
}

}  // namespace codegen::graph
