#include "transform/schedule/task_product.h"

#include <algorithm>
#include <utility>

#include "codegen/ir/make.h"
#include "transform/rewrite/folds.h"
#include "transform/schedule/contraction.h"
#include "transform/schedule/task_rules.h"

namespace codegen {
namespace {

class ProductOperandFinder : public IRMutator {
 public:
  ProductOperandFinder(const Contraction& contraction, Product& product)
      : contraction_(contraction), product_(product) {}

  bool separates = true;

  Expr VisitExpr(const Expr& expr) override {
    if (!expr->has_load) return expr;
    const bool has_column = Uses(expr, contraction_.columns);
    // No array holds an index.
    if (!(has_column && Uses(expr, contraction_.rows)) && !expr.type().is_index()) {
      return NameOperand(expr, has_column ? product_.column_operands : product_.row_operands);
    }
    // What a lazy `if` guards cannot be evaluated ahead of it.
    const auto* lazy = expr.As<IfExprNode>();
    separates &= expr->kind != ExprKind::kLoad &&
                 (lazy == nullptr || !(lazy->then_value->has_load || lazy->else_value->has_load));
    return IRMutator::VisitExpr(expr);
  }

 private:
  static Var NameOperand(const Expr& value, std::vector<Product::Operand>& operands) {
    for (const Product::Operand& operand : operands) {
      if (Equal(operand.value, value)) return operand.name;
    }
    operands.push_back({MakeVar(FindFreeUses(value).reads[0]->name, value.type()), value});
    return operands.back().name;
  }

  const Contraction& contraction_;
  Product& product_;
};

bool MovesAny(const Var& var, const std::vector<Product::Operand>& operands) {
  return std::ranges::any_of(operands, [&](const auto& each) { return Uses(each.value, var); });
}

// The columns run on through the loops outside them, for as long as the results stay dense.
JoinedLoops WidestColumns(Nest nest, Var columns, const Product& product, Analyzer& analyzer) {
  JoinedLoops joined{{nest.AxisOf(columns)}};
  while (nest.loops.size() > 2 && nest.loops.back().axis.var.SameAs(columns)) {
    const Axis outer = nest.loops[nest.loops.size() - 2].axis;
    if (MovesAny(outer.var, product.row_operands)) break;
    columns = nest.Fuse({outer.var, columns});
    if (!AccessPattern(nest.Build(), analyzer).StoresAreDenseAlong(columns)) break;
    joined.axes.insert(joined.axes.begin(), outer);
  }
  return joined;
}

// Takes the nest's body apart into the product's fold and epilogue.
bool ExtractFold(const Nest& nest, HostMutator& host, Product& product) {
  std::vector<Stmt> stmts;
  for (const auto& [var, value] : nest.lets) stmts.push_back(MakeLet(var, value));
  for (const Stmt& stmt : Statements(nest.body)) stmts.push_back(stmt);
  const auto reduce =
      std::ranges::find_if(stmts, [](const Stmt& stmt) { return stmt->kind == StmtKind::kReduce; });
  Fold& fold = product.fold = reduce->As<ReduceNode>()->fold;
  fold.body = MakeBlock({MakeBlock({stmts.begin(), reduce}), fold.body});
  const std::optional<std::vector<Expr>> terms = TermsOf(fold);
  if (!terms) return false;
  stmts.erase(reduce);
  product.epilogue = MakeBlock(std::move(stmts));

  Analyzer& analyzer = host.analyzer();
  const Analyzer::Scope scope(analyzer);
  for (const Nest::Loop& loop : nest.loops) analyzer.EnterAxis(loop.axis);
  for (Axis& axis : fold.axes) {
    axis = {axis.var, nest.Resolve(axis.begin), nest.Resolve(axis.end), axis.binding};
    if (axis.binding != Binding::kNone || !host.HostCanEvaluate(axis)) return false;
    analyzer.EnterAxis(axis);
  }
  fold.body = MakeBlock();
  fold.values.clear();
  const FreeUses uses = FindFreeUses(product.epilogue);
  for (const Expr& term : *terms) {
    const auto is_written = [&](const Buffer& buffer) { return uses.Writes(buffer); };
    if (std::ranges::any_of(FindFreeUses(term).reads, is_written)) return false;
    fold.values.push_back(analyzer.Simplify(term));
  }
  return true;
}

}  // namespace

Expr JoinedLoops::Size() const {
  Expr size = MakeIndex(1);
  for (const Axis& axis : axes) size = size * TripsOf(axis);
  return size;
}

Substitution JoinedLoops::At(const Expr& position) const {
  Substitution indices;
  Expr rest = position;
  for (size_t i = axes.size(); i-- > 0;) {
    const Expr trips = TripsOf(axes[i]);
    indices.emplace_back(axes[i].var, axes[i].begin + (i == 0 ? rest : rest % trips));
    rest = rest / trips;
  }
  return indices;
}

bool JoinedLoops::AreUsedBy(const Expr& expr) const {
  return std::ranges::any_of(axes, [&](const Axis& axis) { return Uses(expr, axis.var); });
}

std::optional<Product> Product::Of(const Nest& nest, const Contraction& contraction,
                                   HostMutator& host) {
  Product product;
  // Packing could read what a condition protects.
  if (!nest.conditions.empty() || !ExtractFold(nest, host, product)) return std::nullopt;
  ProductOperandFinder finder(contraction, product);
  for (Expr& term : product.fold.values) term = finder.VisitExpr(term);
  if (!finder.separates) return std::nullopt;

  product.columns = WidestColumns(nest, contraction.columns, product, host.analyzer());
  for (const Nest::Loop& loop : nest.loops) {
    if (product.columns.AreUsedBy(loop.axis.var)) continue;
    const bool moves_columns = MovesAny(loop.axis.var, product.column_operands);
    (moves_columns ? product.batch : product.rows).axes.push_back(loop.axis);
  }
  return product;
}

AccessPattern PatternOf(const Expr& value, const std::vector<Axis>& axes, Analyzer& analyzer) {
  return {MakeParallel(axes, MakeLet(MakeVar("value", value.type()), value)), analyzer};
}

bool HasStep(const AccessPattern& pattern, const Var& var, Step step) {
  return std::ranges::any_of(pattern.accesses,
                             [&](const auto& access) { return access.StepOf(var) == step; });
}

bool SplitAtDivisors(Nest& nest) {
  if (!Contains(nest.body, StmtKind::kReduce)) return false;
  bool has_split = false;
  for (const Var& var : nest.vars()) {
    const Axis axis = nest.AxisOf(var);
    const int64_t trips = AsInt(axis.begin) == 0 ? ConstantExtent(axis).value_or(0) : 0;
    int64_t divisor = 0;
    ForEachExpr(nest.Inside(), [&](const Expr& expr) {
      const OpNode* quotient = AsOp(expr, Op::kDiv);
      if (quotient == nullptr || !quotient->args[0].SameAs(var)) return;
      const int64_t by = AsInt(quotient->args[1]).value_or(0);
      if (by > 1 && by < trips && trips % by == 0) divisor = std::max(divisor, by);
    });
    if (divisor == 0) continue;
    nest.Split(var, MakeIndex(divisor));
    has_split = true;
  }
  return has_split;
}

}  // namespace codegen
