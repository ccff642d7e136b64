#include <unordered_map>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "transform/passes.h"
#include "transform/rewrite/folds.h"

namespace codegen {
namespace {

bool AccumulatesWider(const Fold& fold) {
  const DataType type = fold.values[0].type();
  const CombinerKind kind = fold.combiner.kind;
  return type.is_float() && type.bits == 16 &&
         (kind == CombinerKind::kAdd || kind == CombinerKind::kMul);
}

// Makes the fold run in f32, and returns the definition of its original result.
Stmt Widen(Fold& fold) {
  const Var narrow = fold.results[0];
  fold.values[0] = MakeCast(kF32, fold.values[0]);
  fold.results[0] = MakeVar(narrow->name + "_wide", fold.values[0].type(), narrow->location);
  return MakeLet(narrow, MakeCast(narrow.type(), fold.results[0]), narrow->location);
}

// Bounds are evaluated once. With those that read memory named first, a schedule can repeat them.
Axis WithNamedBounds(Axis axis) {
  for (Expr* bound : {&axis.begin, &axis.end}) {
    if (bound->is_pure()) continue;
    std::vector<Stmt> stmts;
    const Expr name =
        NameValue(*bound, axis.var->name + (bound == &axis.end ? "_end" : "_begin"), stmts);
    *bound = MakeBlockExpr(stmts[0], name);
  }
  return axis;
}

class Normalizer : public IRMutator {
 public:
  explicit Normalizer(const Target& target) : target_(target) {}

 protected:
  Expr VisitExpr_(const CallNode* node) override {
    std::vector<Expr> args = VisitExprs(node->args);
    const Helper& callee = node->callee;
    if (callee->is_intrinsic && target_.builtins.contains(callee->name)) {
      return MakeCall(callee, std::move(args), node->location);
    }
    std::vector<Stmt> stmts;
    const Expr result = InlineHelper(Normalized(callee), args, stmts)[0];
    return MakeBlockExpr(MakeBlock(std::move(stmts)), result, node->location);
  }

  Stmt VisitStmt_(const ForNode* node) override {
    Axis axis = WithNamedBounds(VisitAxis(node->axis));
    return MakeFor(std::move(axis), node->parallel, VisitStmt(node->body), node->location);
  }

  Stmt VisitStmt_(const ReduceNode* node) override {
    Fold fold = VisitFoldAndCombiner(node->fold);
    const Stmt narrowing = AccumulatesWider(fold) ? Widen(fold) : Stmt();
    return MakeBlock({MakeReduce(std::move(fold), node->location), narrowing});
  }

  Stmt VisitStmt_(const ScanNode* node) override {
    Fold fold = VisitFoldAndCombiner(node->fold);
    const Stmt narrowing = AccumulatesWider(fold) ? Widen(fold) : Stmt();
    return MakeScan(std::move(fold), MakeBlock({narrowing, VisitStmt(node->consumer)}),
                    node->location);
  }

 private:
  Fold VisitFoldAndCombiner(const Fold& fold) {
    Fold result = VisitFold(fold);
    result.axes[0] = WithNamedBounds(result.axes[0]);
    if (result.combiner.function) result.combiner.function = Normalized(result.combiner.function);
    return result;
  }

  // The helper with no call and no block in it, so that inlining it later brings none back.
  const Helper& Normalized(const Helper& helper) {
    if (const auto found = helpers_.find(helper); found != helpers_.end()) return found->second;
    HelperNode result = *helper;
    std::vector<Stmt> body = {helper->body ? VisitStmt(helper->body) : Stmt()};
    for (Expr& value : result.results) {
      value = VisitExpr(value);
      if (value->has_block) value = NameValue(value, helper->name, body);
    }
    result.body = LiftBlocks(MakeBlock(std::move(body)));
    return helpers_[helper] = std::make_shared<const HelperNode>(std::move(result));
  }

  const Target& target_;
  std::unordered_map<Helper, Helper> helpers_;
};

}  // namespace

LoweredFunc Normalize(const LoweredFunc& func, const PassContext& context) {
  return func.WithBody(LiftBlocks(Normalizer(context.target).VisitStmt(func.body)));
}

}  // namespace codegen
