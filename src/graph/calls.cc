// The nodes that are functions from the start, and that nothing fuses with.

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "codegen/ir/text.h"
#include "graph/graph_impl.h"
#include "graph/outline.h"
#include "ir/substitute.h"

namespace codegen::graph {
namespace {

// Matches the arguments of a user's function with its parameters.
class CallBinder {
 public:
  CallBinder(Graph::Impl& graph, const LoweredFunc& func) : graph_(graph), func_(func) {}

  Node Bind(const std::vector<std::variant<Value, Expr>>& arguments) {
    const auto is_given = [](const Param& param) { return param.access != Access::kOut; };
    const auto expected = static_cast<size_t>(std::ranges::count_if(func_.params, is_given));
    if (arguments.size() != expected) {
      throw Error(
          Message(fmt::format("expected {} arguments, but got {}", expected, arguments.size())));
    }
    Node node = {.kind = Node::Kind::kCall, .label = func_.name, .func = func_};
    auto argument = arguments.begin();
    for (const Param& param : func_.params) {
      node.operands.push_back(is_given(param) ? Take(param, *argument++) : Operand());
    }
    for (const Var& symbol : func_.symbols) CheckIsBound(symbol);
    for (const Expr& condition : func_.preconditions) {
      graph_.Require(Substitute(condition, known_),
                     Message(fmt::format("the precondition `{}` does not hold", Print(condition))));
    }
    for (size_t i = 0; i < func_.params.size(); ++i) {
      if (func_.params[i].buffer) Connect(func_.params[i], node.operands[i], node);
    }
    if (node.results.empty()) throw Error(Message("a node needs an `out` or `inout` parameter"));
    return node;
  }

 private:
  std::string Message(const std::string& text) const { return func_.name + ": " + text; }

  std::string Mismatch(const Param& param, const std::string& given) const {
    const std::string declared = param.buffer
                                     ? Describe(param.buffer->type, param.buffer->physical_shape())
                                     : "a scalar " + param.scalar.type().ToString();
    return Message(
        fmt::format("argument '{}' must be {}, but is {}", param.name(), declared, given));
  }

  Operand Take(const Param& param, const std::variant<Value, Expr>& argument) {
    if (const auto* given = std::get_if<Expr>(&argument)) {
      const Expr scalar = graph_.OverSymbols(*given, "a scalar argument");
      if (param.buffer || scalar.type() != param.scalar.type()) {
        throw Error(Mismatch(param, "a scalar " + scalar.type().ToString()));
      }
      known_.emplace_back(param.scalar, scalar);
      return {.scalar = scalar};
    }
    const Buffer& source = graph_.Own(std::get<Value>(argument));
    if (!param.buffer || source->type != param.buffer->type ||
        source->shape.size() != param.buffer->physical_shape().size()) {
      throw Error(Mismatch(param, Describe(source->type, source->shape)));
    }
    for (const Var& symbol : func_.symbols) {
      const std::vector<Expr>& shape = param.buffer->physical_shape();
      const auto bare = std::ranges::find(shape, symbol.Expr::get(), &Expr::get);
      if (bare == shape.end() || IsBound(symbol)) continue;
      known_.emplace_back(symbol, source->shape[bare - shape.begin()]);
    }
    return {.source = source};
  }

  bool IsBound(const Var& symbol) const {
    return std::ranges::any_of(known_, [&](const auto& each) { return each.first.SameAs(symbol); });
  }

  void CheckIsBound(const Var& symbol) const {
    if (IsBound(symbol)) return;
    throw Error(Message(
        fmt::format("no argument's shape gives '{0}' a value; make it a parameter `{0}: index`",
                    symbol->name)));
  }

  void Connect(const Param& param, Operand& operand, Node& node) {
    std::vector<Expr> shape = param.buffer->physical_shape();
    for (Expr& extent : shape) extent = Substitute(extent, known_);
    shape = graph_.Extents(shape);
    if (const Buffer& source = operand.source) {
      for (size_t i = 0; i < shape.size(); ++i) {
        graph_.Require(Eq(shape[i], source->shape[i]),
                       Mismatch(param, Describe(source->type, source->shape)));
      }
      if (std::ranges::count(node.sources, source) == 0) node.sources.push_back(source);
    }
    if (param.access == Access::kIn) return;
    operand.result = node.results.emplace_back(MakeValue(param.buffer->type, std::move(shape)));
  }

  Graph::Impl& graph_;
  const LoweredFunc& func_;
  Substitution known_;
};

}  // namespace

std::vector<Value> Graph::Call(const LoweredFunc& func,
                               const std::vector<std::variant<Value, Expr>>& arguments) {
  Verify(func);
  const Node& node = impl_->flow.Add(CallBinder(*impl_, func).Bind(arguments));
  return {node.results.begin(), node.results.end()};
}

Value Graph::Scan(CombinerKind kind, const Value& value, int axis) {
  const Buffer& source = impl_->Own(value);
  if (axis < 0 || axis >= std::ssize(source->shape)) {
    throw Error(fmt::format("{} has no axis {}", Describe(source->type, source->shape), axis));
  }
  if (kind >= CombinerKind::kArgMin) throw Error("a scan of a tensor cannot fold tuples");
  const Buffer result = MakeValue(source->type, source->shape);
  std::vector<Axis> axes = AxesOver(source->shape);
  std::vector<Expr> indices = IndicesOver(axes);
  indices[axis] = axes[axis].var;
  const Var total = MakeVar("total", source->type);
  const Stmt scan = MakeScan({{kind}, {axes[axis]}, MakeBlock(), {value.At(indices)}, {total}},
                             MakeStore(result, indices, total));
  axes.erase(axes.begin() + axis);
  const Stmt body = MakeParallel(WithoutUnitAxes(std::move(axes)), scan);
  impl_->flow.Add(Outline(impl_->label, body, impl_->flow.context, result));
  return Value(result);
}

Value Graph::Scatter(const Value& base, const Value& updates,
                     const Spread<std::vector<Expr>>& position, std::optional<Op> combine) {
  const Buffer result = MakeValue(impl_->Own(base)->type, base.shape());
  const std::vector<Axis> axes = AxesOver(impl_->Own(updates)->shape);
  const std::vector<Expr> indices = IndicesOver(axes);
  std::vector<Stmt> stmts;
  std::vector<Expr> place = ToTrees(position(indices), stmts);
  if (place.size() != base.shape().size() || updates.type() != base.type()) {
    throw Error(fmt::format("cannot scatter {} into {} at positions of {} indices",
                            Describe(updates.type(), updates.shape()),
                            Describe(base.type(), base.shape()), place.size()));
  }
  for (Expr& index : place) {
    if (!index.is_pure()) index = NameValue(index, "at", stmts);
  }
  Expr value = updates.At(indices);
  if (combine) value = MakeOp(*combine, {MakeLoad(result, place), value});
  stmts.push_back(MakeStore(result, place, value));

  // Updates that differ in an axis which is itself part of the position cannot meet.
  Stmt body = MakeBlock(std::move(stmts));
  std::vector<Axis> parallel;
  for (const Axis& axis : WithoutUnitAxes(axes) | std::views::reverse) {
    if (std::ranges::any_of(place, [&](const Expr& index) { return index.SameAs(axis.var); })) {
      parallel.insert(parallel.begin(), axis);
    } else {
      body = MakeFor(axis, false, body);
    }
  }
  body = MakeParallel(parallel, body);

  FreeUses uses = FindFreeUses(body);
  std::erase(uses.reads, result);
  impl_->CheckOwn(uses);
  impl_->flow.Add(Outline(impl_->label, body, impl_->flow.context, result, base.buffer()));
  return Value(result);
}

}  // namespace codegen::graph
