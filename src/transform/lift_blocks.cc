#include <algorithm>
#include <utility>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "transform/passes.h"
#include "transform/rewrite/folds.h"

namespace codegen {
namespace {

// A block writes only its own buffers, so it can run before the rest of its statement.
class BlockLifter : public IRMutator {
 public:
  Stmt VisitStmt(const Stmt& stmt) override {
    return Collect([&] { return IRMutator::VisitStmt(stmt); });
  }

 protected:
  // `let m = reduce ...` gives the reduce's result the user's name.
  Stmt VisitStmt_(const LetNode* node) override {
    const auto* block = node->value.As<BlockExprNode>();
    const auto* reduce = block != nullptr ? block->body.As<ReduceNode>() : nullptr;
    if (reduce == nullptr || reduce->fold.results.size() != 1 ||
        !block->value.SameAs(reduce->fold.results[0])) {
      return IRMutator::VisitStmt_(node);
    }
    Fold fold = reduce->fold;
    fold.results = {node->var};
    return VisitStmt(MakeReduce(std::move(fold), reduce->location));
  }

  Expr VisitExpr_(const BlockExprNode* node) override {
    Stmt body = VisitStmt(node->body);
    lifted_.push_back(std::move(body));
    return VisitExpr(node->value);
  }

  Expr VisitExpr_(const IfExprNode* node) override {
    if (!node->then_value->has_block && !node->else_value->has_block) {
      return IRMutator::VisitExpr_(node);
    }
    const Expr condition = VisitExpr(node->condition);
    const Buffer chosen = MakeVariable("chosen", node->type, node->location);
    const Stmt then_body = Assign(chosen, node->then_value);
    const Stmt else_body = Assign(chosen, node->else_value);
    lifted_.push_back(MakeAlloc(chosen));
    lifted_.push_back(MakeIf(condition, then_body, else_body, node->location));
    return MakeLoad(chosen);
  }

  Stmt VisitStmt_(const WhileNode* node) override {
    if (!node->condition->has_block) return IRMutator::VisitStmt_(node);
    const Buffer again = MakeVariable("again", kBool, node->location);
    const Stmt test = Assign(again, node->condition);
    const Stmt body = MakeBlock({VisitStmt(node->body), Clone(test)});
    return MakeBlock({MakeAlloc(again), test, MakeWhile(MakeLoad(again), body, node->location)});
  }

  Stmt VisitStmt_(const ReduceNode* node) override {
    // A later axis's bounds may use the earlier axes, so its blocks must land inside those.
    const std::vector<Axis>& axes = node->fold.axes;
    const auto blocked = std::find_if(axes.begin() + 1, axes.end(), [](const Axis& axis) {
      return axis.begin->has_block || axis.end->has_block;
    });
    const Fold fold = NestFold(node->fold, blocked - axes.begin());
    return MakeReduce(VisitFold(WithPlainValues(fold)), node->location);
  }

  Stmt VisitStmt_(const ScanNode* node) override {
    Fold fold = VisitFold(WithPlainValues(node->fold));
    return MakeScan(std::move(fold), VisitStmt(node->consumer), node->location);
  }

 private:
  // What `make` gives, after whatever it lifts.
  template <typename Make>
  Stmt Collect(const Make& make) {
    std::vector<Stmt> outer = std::exchange(lifted_, {});
    Stmt result = make();
    std::vector<Stmt> stmts = std::exchange(lifted_, std::move(outer));
    if (stmts.empty()) return result;
    stmts.push_back(std::move(result));
    return MakeBlock(std::move(stmts));
  }

  Stmt Assign(const Buffer& variable, const Expr& value) {
    return Collect([&] { return MakeStore(variable, {}, VisitExpr(value)); });
  }

  static Fold WithPlainValues(Fold fold) {
    std::vector<Stmt> body = {fold.body};
    for (Expr& value : fold.values) {
      if (value->has_block) value = NameValue(value, "term", body);
    }
    fold.body = MakeBlock(std::move(body));
    return fold;
  }

  std::vector<Stmt> lifted_;
};

}  // namespace

Stmt LiftBlocks(const Stmt& stmt) { return BlockLifter().VisitStmt(stmt); }

LoweredFunc LiftBlocks(const LoweredFunc& func, const PassContext& /*context*/) {
  return func.WithBody(LiftBlocks(func.body));
}

}  // namespace codegen
