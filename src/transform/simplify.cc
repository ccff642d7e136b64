#include <unordered_map>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "transform/analyzer.h"
#include "transform/dead_code.h"
#include "transform/passes.h"

namespace codegen {
namespace {

bool IsLeaf(const Expr& value) { return value->depth == 1 && value.is_pure(); }

bool IsPolynomial(const Expr& value) {
  const auto* node = value.As<OpNode>();
  if (node == nullptr) return IsLeaf(value);
  return node->op <= Op::kMul && IsPolynomial(node->args[0]) && IsPolynomial(node->args[1]);
}

class Simplifier : public AnalyzingMutator {
 public:
  Simplifier(const LoweredFunc& func, const Target& target)
      : AnalyzingMutator(func), target_(target) {
    ForEachStmt(func.body, [&](const Stmt& stmt) {
      if (const auto* store = stmt.As<StoreNode>()) written_.insert(store->buffer.get());
      if (const auto* atomic = stmt.As<AtomicNode>()) written_.insert(atomic->buffer.get());
      if (const auto* view = stmt.As<ViewNode>()) written_.insert(view->base.get());
    });
  }

  // Replaces variables throughout an expression, then simplifies it whole.
  Expr VisitExpr(const Expr& expr) override {
    if (in_expression_) return AnalyzingMutator::VisitExpr(expr);
    in_expression_ = true;
    const Expr replaced = AnalyzingMutator::VisitExpr(expr);
    in_expression_ = false;
    return SimplifyHere(replaced);
  }

 protected:
  using AnalyzingMutator::VisitExpr_;
  using AnalyzingMutator::VisitStmt_;

  Expr VisitExpr_(const IfExprNode* node) override {
    // Only the statements of a block need the condition before the expression is simplified.
    return node->has_block ? AnalyzingMutator::VisitExpr_(node) : IRMutator::VisitExpr_(node);
  }

  Expr VisitExpr_(const BlockExprNode* node) override {
    in_expression_ = false;
    Expr result = AnalyzingMutator::VisitExpr_(node);
    in_expression_ = true;
    return result;
  }

  Expr VisitExpr_(const LoadNode* node) override {
    const auto constant = constants_.find(node->buffer.get());
    if (constant != constants_.end() && !node->mask) return VisitExpr(constant->second);
    return IRMutator::VisitExpr_(node);
  }

  Stmt VisitStmt_(const KernelNode* node) override {
    in_kernel_ = true;
    Stmt result = AnalyzingMutator::VisitStmt_(node);
    in_kernel_ = false;
    return result;
  }

  Stmt VisitStmt_(const LetNode* node) override {
    return Bind(node->var, VisitExpr(node->value), node->location);
  }

  // A `var` that is never assigned is a `let`.
  Stmt VisitStmt_(const AllocNode* node) override {
    const Buffer& buffer = node->buffer;
    if (!node->init || written_.contains(buffer.get())) return IRMutator::VisitStmt_(node);
    const Var var = MakeVar(buffer->name, buffer->type, buffer->location);
    const Stmt let = Bind(var, VisitExpr(node->init), node->location);
    constants_[buffer.get()] = var;
    // Dead unless a masked load still reads it.
    return MakeBlock({let, MakeAlloc(buffer, VisitExpr(var), node->location)});
  }

  Stmt VisitStmt_(const StoreNode* node) override {
    Stmt result = IRMutator::VisitStmt_(node);
    if (!in_kernel_ && target_.fragments == FragmentUse::kOnly) {
      result = WithLoopsInIndices(*result.As<StoreNode>(), *node);
    }
    const auto* store = result.As<StoreNode>();
    const auto mask = store->mask ? AsInt(store->mask) : std::nullopt;
    if (mask == 0 && !store->value->has_block) return MakeBlock();
    if (mask != 1) return result;
    return MakeStore(store->buffer, store->indices, store->value, {}, store->location);
  }

  Stmt VisitStmt_(const IfNode* node) override {
    const Expr condition = VisitExpr(node->condition);
    if (const auto taken = AsInt(condition)) {
      return VisitStmt(*taken != 0 ? node->then_body : node->else_body);
    }
    const Stmt a = VisitAssuming(condition, node->then_body);
    const Stmt b = VisitAssuming(Not(condition), node->else_body);
    if (IsEmpty(a) && !IsEmpty(b)) {
      return MakeIf(SimplifyHere(Not(condition)), b, {}, node->location);
    }
    return MakeIf(condition, a, b, node->location);
  }

  Stmt VisitStmt_(const ForNode* node) override {
    Axis axis = IRMutator::VisitAxis(node->axis);
    const bool spans_launch = IsGroup(axis.binding) || IsThread(axis.binding);
    if (!spans_launch && !axis.begin->has_block && !axis.end->has_block) {
      if (analyzer().CanProve(axis.end <= axis.begin)) return MakeBlock();
      if (axis.binding == Binding::kNone && analyzer().CanProve(Eq(axis.end - axis.begin, 1))) {
        const Stmt first = Bind(axis.var, axis.begin, node->location);
        return MakeBlock({first, VisitStmt(node->body)});
      }
    }
    const Analyzer::Scope scope(analyzer());
    analyzer().EnterAxis(axis);
    return MakeFor(std::move(axis), node->parallel, VisitStmt(node->body), node->location);
  }

  Stmt VisitStmt_(const WhileNode* node) override {
    const Expr condition = VisitExpr(node->condition);
    if (AsInt(condition) == 0) return MakeBlock();
    const Analyzer::Scope scope(analyzer());
    return MakeWhile(condition, VisitStmt(node->body), node->location);
  }

 private:
  Expr SimplifyHere(const Expr& expr) {
    return analyzer().Simplify(expr, in_kernel_ ? &target_ : nullptr);
  }

  // A branch can pin a loop to one value. A store still names the loop, since that is how a
  // fragment finds the iteration that it stands for.
  Stmt WithLoopsInIndices(const StoreNode& store, const StoreNode& original) {
    std::vector<Expr> indices = store.indices;
    for (size_t i = 0; i < indices.size(); ++i) {
      if (!AsInt(indices[i]) || !original.indices[i].is_pure()) continue;
      in_expression_ = true;
      const Expr replaced = VisitExpr(original.indices[i]);
      in_expression_ = false;
      if (IsPolynomial(replaced)) indices[i] = Analyzer().Simplify(replaced);
    }
    return MakeStore(store.buffer, std::move(indices), store.value, store.mask, store.location);
  }

  // Defines `var` as a simplified value, or replaces it if the value is as cheap as a name.
  Stmt Bind(const Var& var, const Expr& value, const SourceLocation& at) {
    if (IsLeaf(value)) {
      Replace(var, value);
      return MakeBlock();
    }
    const auto* ramp = value.As<RampNode>();
    const auto* broadcast = value.As<BroadcastNode>();
    if (broadcast == nullptr && (ramp == nullptr || !IsLeaf(ramp->stride))) {
      analyzer().Define(var, value);
      return MakeLet(var, value, at);
    }
    // Uses see the ramp or the broadcast, and only its scalar keeps the name.
    Expr scalar = ramp != nullptr ? ramp->base : broadcast->value;
    Stmt let = MakeBlock();
    if (!IsLeaf(scalar)) {
      const Var name = MakeVar(var->name, scalar.type(), var->location);
      let = Bind(name, scalar, at);
      scalar = name;
    }
    const int lanes = value.type().lanes;
    Replace(var,
            ramp != nullptr ? MakeRamp(scalar, ramp->stride, lanes) : MakeBroadcast(scalar, lanes));
    return let;
  }

  const Target& target_;
  BufferSet written_;
  std::unordered_map<const BufferNode*, Var> constants_;
  bool in_expression_ = false;
  bool in_kernel_ = false;
};

}  // namespace

LoweredFunc Simplify(const LoweredFunc& func, const PassContext& context) {
  return RemoveDeadCode(func.WithBody(Simplifier(func, context.target).VisitStmt(func.body)));
}

}  // namespace codegen
