#include "transform/legalize/kernel_rewriter.h"

#include <utility>

#include "ir/analysis.h"
#include "ir/substitute.h"

namespace codegen::legalize {
namespace {

bool IsCheap(const Expr& value) {
  if (const auto* load = value.As<LoadNode>()) return load->buffer->is_variable() && !load->mask;
  if (const auto* broadcast = value.As<BroadcastNode>()) return IsCheap(broadcast->value);
  if (const auto* ramp = value.As<RampNode>()) return IsCheap(ramp->base) && IsCheap(ramp->stride);
  if (const auto* shuffle = value.As<ShuffleNode>()) {
    return shuffle->lanes.size() == 1 && shuffle->values.size() == 1 && IsCheap(shuffle->values[0]);
  }
  return value->depth == 1;
}

}  // namespace

Expr KernelRewriter::VisitExpr(const Expr& expr) {
  return in_kernel_ ? AnalyzingMutator::VisitExpr(expr) : expr;
}

Stmt KernelRewriter::VisitStmt(const Stmt& stmt) {
  std::vector<Stmt> outer = std::exchange(pending_, {});
  Stmt result = AnalyzingMutator::VisitStmt(stmt);
  std::vector<Stmt> stmts = std::exchange(pending_, std::move(outer));
  if (result && stmts.empty()) return result;
  stmts.push_back(std::move(result));
  return MakeBlock(std::move(stmts));
}

bool KernelRewriter::HasBuiltin(std::string_view name, DataType type) const {
  if (type.is_index()) type.code = TypeCode::kInt, type.bits = context_.index_bits;
  return target().HasType(type) && target().HasBuiltin(name, type);
}

Expr KernelRewriter::Name(const Expr& value, const std::string& name) {
  Expr named = NameValue(value, name, pending_);
  if (!named.SameAs(value)) analyzer().Define(Var(named.As<VarNode>()), value);
  return named;
}

Expr KernelRewriter::Reusable(const Expr& value, const std::string& name) {
  return IsCheap(value) ? value : Name(value, name);
}

Stmt KernelRewriter::Capture(const std::function<void()>& emit, const Expr& fact) {
  const Analyzer::Scope scope(analyzer());
  if (fact) analyzer().Assume(fact);
  std::vector<Stmt> outer = std::exchange(pending_, {});
  emit();
  return MakeBlock(std::exchange(pending_, std::move(outer)));
}

Exprs KernelRewriter::Branch(const Expr& condition, const std::function<Exprs()>& then_side,
                             const std::function<Exprs()>& else_side) {
  Exprs a;
  Exprs b;
  std::vector<Stmt> then_body = {Capture([&] { a = then_side(); }, condition)};
  std::vector<Stmt> else_body = {Capture([&] { b = else_side(); }, Not(condition))};
  Exprs results;
  if (IsEmpty(then_body[0]) && IsEmpty(else_body[0])) {
    const Expr test = a.size() > 1 ? Reusable(condition, "taken") : condition;
    for (size_t i = 0; i < a.size(); ++i) results.push_back(MakeIfExpr(test, a[i], b[i]));
    return results;
  }
  for (size_t i = 0; i < a.size(); ++i) {
    const Buffer chosen = MakeVariable("chosen", a[i].type());
    Emit(MakeAlloc(chosen));
    then_body.push_back(MakeStore(chosen, {}, a[i]));
    else_body.push_back(MakeStore(chosen, {}, b[i]));
    results.push_back(MakeLoad(chosen));
  }
  Emit(MakeIf(condition, MakeBlock(std::move(then_body)), MakeBlock(std::move(else_body))));
  return results;
}

void KernelRewriter::EmitIf(const Expr& condition, const std::function<void()>& emit) {
  if (!condition) return emit();
  Emit(MakeIf(condition, Capture(emit, condition)));
}

Axis KernelRewriter::VisitAxis(const Axis& axis) {
  const bool spans_launch = IsGroup(axis.binding) || IsThread(axis.binding);
  const bool was_in_kernel = std::exchange(in_kernel_, in_kernel_ && !spans_launch);
  Axis result = AnalyzingMutator::VisitAxis(axis);
  in_kernel_ = was_in_kernel;
  return result;
}

Expr KernelRewriter::VisitExpr_(const IfExprNode* node) {
  return Branch(
      VisitExpr(node->condition), [&] { return Exprs{VisitExpr(node->then_value)}; },
      [&] { return Exprs{VisitExpr(node->else_value)}; })[0];
}

Stmt KernelRewriter::VisitStmt_(const WhileNode* node) {
  Expr condition;
  const Stmt first_test = Capture([&] { condition = VisitExpr(node->condition); });
  const Stmt body = Capture([&] { Emit(VisitStmt(node->body)); });
  if (IsEmpty(first_test)) return MakeWhile(condition, body, node->location);

  const Buffer again = MakeVariable("again", kBool);
  const Stmt next_test = Capture([&] { Emit(MakeStore(again, {}, VisitExpr(node->condition))); });
  return MakeBlock({first_test, MakeAlloc(again, condition),
                    MakeWhile(MakeLoad(again), MakeBlock({body, next_test}), node->location)});
}

// What the values emit belongs in the fold's body.
Stmt KernelRewriter::VisitStmt_(const ReduceNode* node) {
  Fold fold = node->fold;
  fold.combiner.identity = VisitExprs(fold.combiner.identity);
  const Analyzer::Scope scope(analyzer());
  for (Axis& axis : fold.axes) axis = VisitAxis(axis);
  fold.body = Capture([&] {
    Emit(VisitStmt(node->fold.body));
    fold.values = VisitExprs(node->fold.values);
  });
  for (size_t i = 0; i < fold.results.size(); ++i) {
    if (fold.values[i].type() == fold.results[i].type()) continue;
    throw InternalError("a sub-group reduce of a type that the Target lacks");
  }
  return MakeReduce(std::move(fold), node->location);
}

Stmt KernelRewriter::VisitStmt_(const KernelNode* node) {
  in_kernel_ = true;
  Stmt result = AnalyzingMutator::VisitStmt_(node);
  in_kernel_ = false;
  return result;
}

}  // namespace codegen::legalize
