#include <algorithm>

#include "transform/arith/rewriter.h"

namespace codegen::arith {
namespace {

// Whether index arithmetic on the value is safe from overflow even where a condition rules it out.
bool IsModerate(Algebra& algebra, const Expr& expr, int& steps) {
  if (--steps < 0) return false;
  if (const auto constant = AsInt(expr)) return *constant > -INT32_MAX && *constant < INT32_MAX;
  if (const auto* cast = expr.As<CastNode>()) {
    return !cast->value.type().is_float() && cast->value.type().bits <= 16;
  }
  if (const auto* var = expr.As<VarNode>()) {
    const Knowledge& known = algebra.atom(algebra.VariableAtom(Var(var))).known;
    if (known.is_moderate || Fits(known.range, kI32)) return true;
    return known.definition && known.definition->value &&
           IsModerate(algebra, known.definition->value, steps);
  }
  if (const auto choice = AsChoice(expr)) {
    return IsModerate(algebra, choice->then_value, steps) &&
           IsModerate(algebra, choice->else_value, steps);
  }
  const auto* node = expr.As<OpNode>();
  if (node == nullptr ? !IsIndexArithmetic(expr) : node->op == Op::kShl && !AsInt(node->args[1])) {
    return false;
  }
  const std::vector<Expr> operands = Operands(expr);
  return std::all_of(operands.begin(), operands.end(),
                     [&](const Expr& operand) { return IsModerate(algebra, operand, steps); });
}

// After legalization these are only defined on their easy domain.
bool IsTotal(Algebra& algebra, const OpNode* node) {
  if (!node->type.is_integer()) return true;
  const Expr& last = node->args.back();
  if (node->op >= Op::kDiv && node->op <= Op::kTruncMod) {
    return algebra.IsPositive(algebra.ToPoly(last));
  }
  if (node->op != Op::kShl && node->op != Op::kShr) return true;
  const Range count = algebra.RangeOf(algebra.ToPoly(last));
  return count.min >= 0 && count.max < node->type.bits;
}

bool CanOverflow(const Expr& expr) {
  if (!expr.type().is_index()) return false;
  const auto* node = expr.As<OpNode>();
  if (node == nullptr) return expr->kind == ExprKind::kRamp;
  return node->op <= Op::kMul || node->op == Op::kNeg || node->op == Op::kAbs ||
         node->op == Op::kShl;
}

}  // namespace

bool CanSpeculate(Algebra& algebra, const Expr& expr) {
  if (!expr.is_pure()) return false;
  bool is_safe = true;
  ForEachExpr(expr, [&](const Expr& part) {
    if (!is_safe) return;
    int steps = 96;
    if (const auto* node = part.As<OpNode>()) is_safe = IsTotal(algebra, node);
    if (const auto* cast = part.As<CastNode>()) {
      const DataType from = cast->value.type();
      is_safe = !(from.is_float() && cast->type.is_integer()) &&
                !(from.element() == kU64 && cast->type.is_index());
    }
    if (part->kind == ExprKind::kCall) is_safe = false;
    if (is_safe && CanOverflow(part)) is_safe = IsModerate(algebra, part, steps);
  });
  return is_safe;
}

}  // namespace codegen::arith
