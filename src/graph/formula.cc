#include "graph/formula.h"

#include <algorithm>
#include <string>

#include "codegen/graph/graph.h"
#include "ir/limits.h"
#include "ir/name_shared.h"
#include "ir/substitute.h"
#include "transform/analyzer.h"

namespace codegen::graph {
namespace {

bool IsUnit(const Axis& axis) { return ConstantExtent(axis) == 1; }

// An expression's own `depth` leaves out the folds in it, which recursion must descend too.
class DepthChecker : public IRVisitor {
 public:
  void VisitExpr(const Expr& expr) override {
    const int own = expr->has_block ? 1 : expr->depth;
    const int cost = expr->kind == ExprKind::kBlockExpr ? kMaxConstructedDepth / kMaxNesting : own;
    depth_ += cost;
    if (depth_ > kMaxConstructedDepth) throw Error("a formula's reduces are nested too deep");
    if (expr->has_block) IRVisitor::VisitExpr(expr);
    depth_ -= cost;
  }

 private:
  int depth_ = 0;
};

class IndexInliner : public IRMutator {
 protected:
  Stmt VisitStmt_(const LetNode* node) override {
    constexpr int64_t kLargestIndex = 128;
    const Expr value = VisitExpr(node->value);
    const bool is_position = value.type().is_index() || value.type().is_bool();
    if (!is_position || !value.is_pure() || value->size > kLargestIndex) {
      return MakeLet(node->var, value, node->location);
    }
    Replace(node->var, value);
    return MakeBlock();
  }
};

class ReduceLoadFinder : public IRVisitor {
 public:
  std::vector<Expr> loads;
  bool has_reduce = false;

 protected:
  void VisitStmt_(const ReduceNode* node) override {
    has_reduce = true;
    ++depth_;
    IRVisitor::VisitStmt_(node);
    --depth_;
  }
  void VisitExpr_(const LoadNode* node) override {
    if (depth_ > 0) loads.emplace_back(node);
    IRVisitor::VisitExpr_(node);
  }

 private:
  int depth_ = 0;
};

class LoadMutator : public AnalyzingMutator {
 public:
  LoadMutator(const Formula& formula, const LoweredFunc& context, const LoadRewriter& rewrite)
      : AnalyzingMutator(context), rewrite_(rewrite) {
    for (const Axis& axis : formula.axes) analyzer().EnterAxis(axis);
  }

 protected:
  using AnalyzingMutator::VisitExpr_;
  Expr VisitExpr_(const LoadNode* node) override {
    std::vector<Expr> indices = VisitExprs(node->indices);
    bool is_in_range = true;
    for (size_t i = 0; i < indices.size(); ++i) {
      Expr& index = indices[i];
      if (index.is_pure() && index->depth > 1) index = analyzer().Simplify(index);
      is_in_range = is_in_range && index.is_pure() && analyzer().CanProve(index >= 0) &&
                    analyzer().CanProve(index < node->buffer->shape[i]);
    }
    return rewrite_(MakeLoad(node->buffer, std::move(indices)), is_in_range);
  }

  Expr VisitExpr_(const IfExprNode* node) override {
    const Expr& condition = node->condition;
    if (condition.is_pure() && analyzer().CanProve(condition)) return VisitExpr(node->then_value);
    if (condition.is_pure() && analyzer().CanProve(Not(condition))) {
      return VisitExpr(node->else_value);
    }
    return AnalyzingMutator::VisitExpr_(node);
  }

 private:
  const LoadRewriter& rewrite_;
};

}  // namespace

Expr Formula::At(const std::vector<Expr>& indices) const {
  Cloner cloner;
  for (size_t i = 0; i < axes.size(); ++i) cloner.Replace(axes[i].var, indices[i]);
  return cloner.VisitExpr(value);
}

bool Formula::has_reduce() const {
  ReduceLoadFinder finder;
  if (value->has_block) finder.VisitExpr(value);
  return finder.has_reduce;
}

bool Formula::is_contraction() const {
  std::vector<uint32_t> movers;
  for (const Expr& load : LoadsInReduces(value)) {
    uint32_t mine = 0;
    for (size_t i = 0; i < axes.size(); ++i) mine |= Uses(load, axes[i].var) ? 1U << i : 0;
    const auto crosses = [&](uint32_t other) { return (mine & ~other) && (other & ~mine); };
    if (std::ranges::any_of(movers, crosses)) return true;
    movers.push_back(mine);
  }
  return false;
}

std::vector<Axis> AxesOver(const std::vector<Expr>& shape) {
  std::vector<Axis> axes;
  axes.reserve(shape.size());
  for (const Expr& extent : shape)
    axes.push_back(MakeAxis("i" + std::to_string(axes.size()), extent));
  return axes;
}

std::vector<Expr> IndicesOver(const std::vector<Axis>& axes) {
  std::vector<Expr> indices;
  indices.reserve(axes.size());
  for (const Axis& axis : axes) indices.push_back(IsUnit(axis) ? axis.begin : axis.var);
  return indices;
}

std::vector<Axis> WithoutUnitAxes(std::vector<Axis> axes) {
  std::erase_if(axes, IsUnit);
  return axes;
}

Expr ProductOf(const std::vector<Expr>& extents) {
  Expr product = MakeIndex(1);
  for (const Expr& extent : extents) product = product * extent;
  return product;
}

Expr PointsOf(const std::vector<Axis>& axes) {
  Expr product = MakeIndex(1);
  for (const Axis& axis : axes) product = product * ExtentOf(axis);
  return product;
}

std::vector<Expr> ToTrees(const std::vector<Expr>& exprs, std::vector<Stmt>& stmts) {
  std::vector<Stmt> lets;
  std::vector<Expr> trees = NameSharedNodes(exprs, lets);
  IndexInliner inliner;
  stmts.push_back(inliner.VisitStmt(MakeBlock(std::move(lets))));
  for (Expr& tree : trees) tree = inliner.VisitExpr(tree);
  return trees;
}

Expr ToTree(const Expr& expr) {
  std::vector<Stmt> stmts;
  const Expr tree = ToTrees({expr}, stmts)[0];
  return MakeBlockExpr(MakeBlock(std::move(stmts)), tree);
}

std::vector<Expr> LoadsInReduces(const Expr& value) {
  ReduceLoadFinder finder;
  if (value->has_block) finder.VisitExpr(value);
  return std::move(finder.loads);
}

bool AreLinear(const std::vector<Expr>& indices) {
  return std::ranges::all_of(indices, [](const Expr& index) {
    bool is_linear = index.is_pure();
    ForEachExpr(index, [&](const Expr& part) {
      const auto* node = part.As<OpNode>();
      if (node == nullptr) return;
      const bool divides = node->op == Op::kDiv || node->op == Op::kMod ||
                           node->op == Op::kTruncDiv || node->op == Op::kTruncMod;
      is_linear = is_linear && !divides && part.type().is_index();
    });
    return is_linear;
  });
}

Expr RewriteLoads(const Formula& formula, const LoweredFunc& context, const LoadRewriter& rewrite) {
  return LoadMutator(formula, context, rewrite).VisitExpr(formula.value);
}

Expr Reduce(CombinerKind kind, const std::vector<AxisRange>& ranges, const Spread<Expr>& term) {
  const bool gives_index = kind == CombinerKind::kArgMin || kind == CombinerKind::kArgMax;
  if (kind == CombinerKind::kCustom) throw Error("a formula's reduce cannot have its own combiner");
  if (gives_index && ranges.size() != 1) throw Error("argmin and argmax take exactly one range");
  Fold fold{{kind}, {}, {}, {}, {}};
  for (const AxisRange& range : ranges) {
    fold.axes.push_back({MakeVar(range.var->name), range.begin, range.end});
  }
  const std::vector<Expr> indices = IndicesOver(fold.axes);
  Expr value = term(indices);
  fold.axes = WithoutUnitAxes(std::move(fold.axes));
  if (fold.axes.empty()) return gives_index ? indices[0] : value;

  std::vector<Stmt> body;
  fold.values = ToTrees({value}, body);
  fold.body = MakeBlock(std::move(body));
  if (gives_index) fold.values.push_back(indices[0]);
  for (const Expr& each : fold.values) fold.results.push_back(MakeVar("result", each.type()));
  const Var result = fold.results.back();
  Expr reduce = MakeBlockExpr(MakeReduce(std::move(fold)), result);
  DepthChecker().VisitExpr(reduce);
  return reduce;
}

}  // namespace codegen::graph
