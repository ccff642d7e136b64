#include "codegen/opengl/clamp_subscripts.h"

#include <algorithm>
#include <bit>

#include "codegen/ir/builder.h"
#include "ir/analysis.h"
#include "transform/analyzer.h"

namespace codegen {
namespace {

class SubscriptClamper : public IRMutator {
 protected:
  using IRMutator::VisitExpr_;
  using IRMutator::VisitStmt_;

  Stmt VisitStmt_(const ForNode* node) override {
    const Analyzer::Scope scope(analyzer_);
    const Axis& axis = node->axis;
    if (axis.binding == Binding::kNone && IsFoldable(axis.begin) && IsFoldable(axis.end)) {
      foldable_.insert(axis.var.get());
      analyzer_.EnterAxis(axis);
    }
    return IRMutator::VisitStmt_(node);
  }
  Stmt VisitStmt_(const LetNode* node) override {
    if (IsFoldable(node->value)) {
      foldable_.insert(node->var.get());
      analyzer_.Define(node->var, node->value);
    }
    return IRMutator::VisitStmt_(node);
  }
  Expr VisitExpr_(const LoadNode* node) override {
    return MakeLoad(node->buffer, Clamped(node->buffer, node->indices, node->mask),
                    VisitOptional(node->mask), node->location);
  }
  Stmt VisitStmt_(const StoreNode* node) override {
    return MakeStore(node->buffer, Clamped(node->buffer, node->indices, node->mask),
                     VisitExpr(node->value), VisitOptional(node->mask), node->location);
  }

 private:
  bool IsFoldable(const Expr& expr) const {
    const FreeUses uses = FindFreeUses(expr);
    const auto is_foldable = [&](const Var& var) { return foldable_.contains(var.get()); };
    return uses.reads.empty() && std::ranges::all_of(uses.vars, is_foldable);
  }

  std::vector<Expr> Clamped(const Buffer& buffer, const std::vector<Expr>& indices,
                            const Expr& mask) {
    if (buffer->storage != Storage::kLinear || indices.size() != 1 || !IsFoldable(indices[0])) {
      return VisitExprs(indices);
    }
    // The compiler does not know the length of a storage block.
    const bool is_sized = buffer->scope == Scope::kPrivate || buffer->scope == Scope::kShared;
    const int64_t length = is_sized ? AsInt(buffer->shape[0]).value_or(0) : 0;
    const auto* whole = mask ? nullptr : indices[0].As<RampNode>();
    if (whole == nullptr) return {Within(indices[0], length)};
    // Such an access starts at a multiple of its lanes, and must stay so.
    const int lanes = whole->type.lanes;
    const Expr position = whole->base >> std::countr_zero(static_cast<unsigned>(lanes));
    const Expr clamped = Within(position, length / lanes);
    if (clamped.SameAs(position)) return indices;
    return {MakeRamp(clamped * lanes, whole->stride, lanes, whole->location)};
  }

  // A `length` of 0 is unknown.
  Expr Within(Expr index, int64_t length) {
    const ConstantRange range = analyzer_.RangeOf(index);
    if (range.min.value_or(-1) < 0) index = Max(index, 0);
    if (length > 0 && range.max.value_or(length) >= length) index = Min(index, length - 1);
    return index;
  }

  // It is told of no condition, since the compiler may not see that one is false.
  Analyzer analyzer_;
  VarSet foldable_;
};

}  // namespace

LoweredFunc ClampSubscripts(const LoweredFunc& func, const PassContext& /*context*/) {
  return func.WithBody(SubscriptClamper().VisitStmt(func.body));
}

}  // namespace codegen
