// Index arithmetic goes through its canonical polynomial, unless that would cost more.

#include <algorithm>

#include "codegen/ir/make.h"
#include "transform/arith/constant_folding.h"
#include "transform/arith/rewriter.h"
#include "transform/arith/spelling.h"

namespace codegen::arith {
namespace {

struct Cost {
  int64_t work = 0;
  int divisions = 0;
  // Nodes of operands that are not arithmetic, variables or constants.
  int64_t opaque = 0;

  bool IsNoMoreThan(const Cost& other) const {
    return work <= other.work && divisions <= other.divisions && opaque <= other.opaque;
  }
};

void AddCost(const Expr& expr, Cost& cost) {
  if (!IsIndexArithmetic(expr)) {
    if (expr->kind != ExprKind::kVar && expr->kind != ExprKind::kIntImm) cost.opaque += expr->size;
    return;
  }
  const auto* node = expr.As<OpNode>();
  if (node == nullptr) {
    for (const Expr& operand : Operands(expr)) AddCost(operand, cost);
    return;
  }
  int64_t work = 1;
  if (node->op == Op::kDiv || node->op == Op::kMod) {
    work = AsInt(node->args[1]) ? 4 : 12;
    ++cost.divisions;
  }
  cost.work += node->type.is_vector() ? 8 * work : work;
  for (const Expr& arg : node->args) AddCost(arg, cost);
}

Cost CostOf(const Expr& expr) {
  Cost cost;
  AddCost(expr, cost);
  return cost;
}

void CollectOpaque(const Algebra& algebra, const Poly& poly, Names names,
                   std::vector<AtomId>& found) {
  for (const AtomId id : poly.Atoms()) {
    const Atom& atom = algebra.atom(id);
    if (names == Names::kUse && atom.known.name) continue;
    if (atom.kind == AtomKind::kOpaque) found.push_back(id);
    if (!atom.has_operands()) continue;
    CollectOpaque(algebra, atom.a, names, found);
    CollectOpaque(algebra, atom.b, names, found);
  }
}

// Whether spelling `expanded` would copy an operation out of a definition. The definition may be
// the host's, and the operation one that a kernel lacks.
bool CopiesDefinition(const Algebra& algebra, const Poly& expanded, const Poly& original) {
  std::vector<AtomId> before;
  std::vector<AtomId> after;
  CollectOpaque(algebra, original, Names::kIgnore, before);
  CollectOpaque(algebra, expanded, Names::kUse, after);
  return std::any_of(after.begin(), after.end(), [&](AtomId id) {
    return std::find(before.begin(), before.end(), id) == before.end();
  });
}

Op Mirrored(Op op) {
  if (op == Op::kEq || op == Op::kNe) return op;
  if (op == Op::kLt || op == Op::kGt) return op == Op::kLt ? Op::kGt : Op::kLt;
  return op == Op::kLe ? Op::kGe : Op::kLe;
}

// `difference op 0`, with the negative terms on the right.
Expr SpellComparison(const Algebra& algebra, Op op, const Poly& difference, int lanes) {
  Poly left;
  for (const Term& term : difference.terms()) {
    if (term.coefficient > 0) left = left + Poly(term);
  }
  if (left.is_zero() && !difference.is_constant()) {
    return SpellComparison(algebra, Mirrored(op), -difference, lanes);
  }
  Poly right = left - difference;
  // The strict and the inclusive form differ by one, which may cancel the constant.
  if (!right.is_constant() && right.constant() == 1 && (op == Op::kLt || op == Op::kGe)) {
    op = op == Op::kLt ? Op::kLe : Op::kGt;
    right = right - 1;
  } else if (!right.is_constant() && right.constant() == -1 && (op == Op::kLe || op == Op::kGt)) {
    op = op == Op::kLe ? Op::kLt : Op::kGe;
    right = right + 1;
  }
  const int operand_lanes = IsScalar(algebra, difference) ? 1 : lanes;
  return MakeBroadcast(
      MakeOp(op, {Spell(algebra, left, operand_lanes), Spell(algebra, right, operand_lanes)}),
      lanes);
}

// An ordering that no lane can tip, as in `4 * i + lane < n` where 4 divides n, has the value of
// its first lane.
Poly WithoutIdleLane(Algebra& algebra, Op op, const Poly& difference, int lanes) {
  const AtomId lane = algebra.LaneAtom(lanes);
  const Poly stride = difference.CoefficientOf(lane);
  const Poly first = difference.Substitute(lane, 0);
  if (op < Op::kLt || !stride.is_constant() || !first.valid()) return difference;
  const int64_t step = algebra.FactorOf(first.WithoutConstant());
  const Poly from = Poly(first.constant()) - (op == Op::kLe || op == Op::kGt ? 1 : 0);
  const Poly to = from + stride * (lanes - 1);
  const bool is_idle =
      step > 1 && to.valid() && FloorDiv(from.constant(), step) == FloorDiv(to.constant(), step);
  return is_idle ? first : difference;
}

}  // namespace

bool IsIndexArithmetic(const Expr& expr) {
  if (!expr->type.is_index()) return false;
  if (expr->kind == ExprKind::kRamp || expr->kind == ExprKind::kBroadcast) return true;
  const auto* node = expr.As<OpNode>();
  return node != nullptr && (node->op <= Op::kMod || node->op == Op::kNeg || node->op == Op::kMin ||
                             node->op == Op::kMax);
}

// Simplifies what the arithmetic operates on, and applies only the rules that need no polynomial.
Expr Rewriter::SimplifyLeaves(const Expr& expr) {
  if (!IsIndexArithmetic(expr)) return VisitExpr(expr);
  std::vector<Expr> operands = Operands(expr);
  bool same = true;
  for (Expr& operand : operands) {
    Expr simpler = SimplifyLeaves(operand);
    same &= simpler.SameAs(operand);
    operand = std::move(simpler);
  }
  const auto* node = expr.As<OpNode>();
  if (node == nullptr) {
    if (same) return expr;
    return operands.size() == 1 ? MakeBroadcast(operands[0], expr.type().lanes)
                                : MakeRamp(operands[0], operands[1], expr.type().lanes);
  }
  if (Expr folded = FoldOp(node->op, operands)) return folded;
  Expr result = same ? expr : MakeOp(node->op, std::move(operands), false, node->location);
  const Expr simpler = ApplyIdentities(result.As<OpNode>());
  return simpler ? simpler : result;
}

Expr Rewriter::RewriteIndex(const Expr& expr) {
  if (!IsIndexArithmetic(expr)) return expr;
  const int lanes = expr.type().lanes;
  const Poly poly = algebra_.Recombine(algebra_.ToPoly(expr));
  Expr best = Spell(algebra_, poly, lanes);
  Cost least = CostOf(best);
  if (const Cost original = CostOf(expr); !least.IsNoMoreThan(original)) {
    best = expr;
    least = original;
  }
  if (algebra_.HasExpansion(poly)) {
    const Poly expanded = algebra_.Recombine(algebra_.Expand(poly));
    if (expanded.valid() && !CopiesDefinition(algebra_, expanded, poly)) {
      const Expr candidate = Spell(algebra_, expanded, lanes, Names::kUse);
      const Cost cost = CostOf(candidate);
      if (cost.work < least.work && cost.IsNoMoreThan(least)) best = candidate;
    }
  }
  return Equal(best, expr) ? expr : best;
}

// Keeps the sides as they were written unless something cancels.
Expr Rewriter::RewriteIndexComparison(const OpNode* node) {
  const int lanes = node->type.lanes;
  const Poly left = algebra_.ToPoly(node->args[0]);
  const Poly right = algebra_.ToPoly(node->args[1]);
  Poly difference = left - right;
  if (lanes > 1) difference = WithoutIdleLane(algebra_, node->op, difference, lanes);
  if (!difference.valid()) return {};
  const bool became_uniform = lanes > 1 && IsScalar(algebra_, difference);
  const bool cancels = difference.terms().size() < left.terms().size() + right.terms().size() ||
                       (left.constant() != 0 && right.constant() != 0);
  if (!became_uniform && !cancels) return {};
  Expr result = SpellComparison(algebra_, node->op, difference, lanes);
  if (became_uniform) return result;
  Cost before;
  Cost after;
  for (const Expr& arg : node->args) AddCost(arg, before);
  for (const Expr& arg : Operands(result)) AddCost(arg, after);
  return after.work < before.work && after.IsNoMoreThan(before) ? result : Expr();
}

}  // namespace codegen::arith
