// Mistakes that the author of a pass might make.

#include <algorithm>
#include <utility>

#include "codegen/ir/make.h"
#include "fuzz/faulty_backend.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

class FaultyMutator : public IRMutator {
 public:
  explicit FaultyMutator(std::string fault) : fault_(std::move(fault)) {}

 protected:
  using IRMutator::VisitExpr_;
  using IRMutator::VisitStmt_;

  Expr VisitExpr_(const IfExprNode* node) override {
    if (fault_ != "eager_if") return IRMutator::VisitExpr_(node);
    return MakeOp(Op::kSelect, VisitExprs({node->condition, node->then_value, node->else_value}));
  }

  Expr VisitExpr_(const OpNode* node) override {
    if (fault_ == "truncating_division" && node->op == Op::kDiv && !node->type.is_float()) {
      return MakeOp(Op::kTruncDiv, VisitExprs(node->args));
    }
    if (fault_ == "truncating_remainder" && node->op == Op::kMod && !node->type.is_float()) {
      return MakeOp(Op::kTruncMod, VisitExprs(node->args));
    }
    if (fault_ == "comparison_forgets_nan" && node->op == Op::kGe) {
      return Not(MakeOp(Op::kLt, VisitExprs(node->args)));
    }
    if (fault_ == "throwing_pass" && node->op == Op::kXor) throw InternalError("unknown operation");
    return IRMutator::VisitExpr_(node);
  }

  Stmt VisitStmt_(const BarrierNode* node) override {
    return fault_ == "missing_barrier" ? MakeBlock() : Stmt(node);
  }

  Stmt VisitStmt_(const ForNode* node) override {
    Axis axis = node->axis;
    if (fault_ == "dropped_tail" && node->parallel && axis.binding == Binding::kNone) {
      axis.end = axis.end / 4 * 4;
    }
    if (fault_ == "loop_from_zero") axis.begin = MakeIndex(0);
    return IRMutator::VisitStmt_(MakeFor(axis, node->parallel, node->body).As<ForNode>());
  }

  Stmt VisitStmt_(const WhileNode* node) override {
    if (fault_ != "while_runs_once") return IRMutator::VisitStmt_(node);
    return VisitStmt(MakeIf(node->condition, node->body));
  }

  Stmt VisitStmt_(const LetNode* node) override {
    if (fault_ == "load_moved_past_store" && node->value.As<LoadNode>() != nullptr) {
      Replace(node->var, VisitExpr(node->value));
      return MakeBlock();
    }
    return IRMutator::VisitStmt_(node);
  }

  Stmt VisitStmt_(const StoreNode* node) override {
    if (fault_ != "dropped_mask") return IRMutator::VisitStmt_(node);
    return MakeStore(node->buffer, node->indices, node->value);
  }

  Stmt VisitStmt_(const ReduceNode* node) override {
    Fold fold = VisitFold(node->fold);
    if (fault_ == "maximum_from_zero" && fold.combiner.kind == CombinerKind::kMax) {
      fold.values[0] = Max(fold.values[0], 0);
    }
    return MakeReduce(fold);
  }

  Stmt VisitStmt_(const ScanNode* node) override {
    Fold fold = VisitFold(node->fold);
    if (fault_ == "commuted_scan" && fold.combiner.function) {
      HelperNode swapped = *fold.combiner.function;
      std::ranges::rotate(swapped.params, swapped.params.begin() + std::ssize(fold.values));
      fold.combiner.function = std::make_shared<const HelperNode>(std::move(swapped));
    }
    return MakeScan(fold, VisitStmt(node->consumer));
  }

 private:
  std::string fault_;
};

}  // namespace

LoweredFunc RunFaultyPass(const LoweredFunc& func, const std::string& fault) {
  return func.WithBody(FaultyMutator(fault).VisitStmt(func.body));
}

}  // namespace codegen
