// Proofs of boolean expressions.

#include "transform/arith/algebra.h"

namespace codegen::arith {

Op Negated(Op op) {
  switch (op) {
    case Op::kEq:
      return Op::kNe;
    case Op::kNe:
      return Op::kEq;
    case Op::kLt:
      return Op::kGe;
    case Op::kLe:
      return Op::kGt;
    case Op::kGt:
      return Op::kLe;
    default:
      return Op::kLt;
  }
}

bool Algebra::Prove(const Expr& condition, bool holds) {
  constexpr int kMaxSteps = 96;
  const Setting budget(condition_steps_, kMaxSteps);
  return ProveCondition(condition, holds);
}

bool Algebra::ProveCondition(const Expr& condition, bool holds) {
  if (const auto value = AsInt(condition)) return (*value != 0) == holds;
  if (--condition_steps_ < 0) return false;
  if (const auto known = conditions_.find(condition); known != conditions_.end()) {
    return known->second == holds;
  }
  if (const auto* broadcast = condition.As<BroadcastNode>()) {
    return ProveCondition(broadcast->value, holds);
  }
  if (const auto* var = condition.As<VarNode>()) {
    const auto definition = atoms_[VariableAtom(Var(var))].known.definition;
    if (!definition || !definition->value) return false;
    const Setting at(moment_, definition->moment);
    return ProveCondition(definition->value, holds);
  }
  if (const auto choice = AsChoice(condition)) {
    const auto side_holds = [&](const Expr& value, bool taken) {
      return ProveGiven(choice->condition, taken, value, holds) ||
             ProveCondition(choice->condition, !taken);
    };
    return side_holds(choice->else_value, false) && side_holds(choice->then_value, true);
  }
  const auto* node = condition.As<OpNode>();
  return node != nullptr && ProveOp(node, holds);
}

bool Algebra::ProveGiven(const Expr& premise, bool premise_holds, const Expr& condition,
                         bool holds) {
  if (const auto value = AsInt(condition)) return (*value != 0) == holds;
  const size_t mark = Mark();
  Assume(premise, premise_holds);
  const bool proved = ProveCondition(condition, holds);
  Rollback(mark);
  return proved;
}

bool Algebra::ProveOp(const OpNode* node, bool holds) {
  const Expr& a = node->args.front();
  const Expr& b = node->args.back();
  if (node->op == Op::kNot) return ProveCondition(a, !holds);
  if (node->op == Op::kAny) return ProveCondition(a, holds);
  if (node->op == (holds ? Op::kAnd : Op::kOr)) {
    return ProveCondition(a, holds) && ProveCondition(b, holds);
  }
  if (node->op == Op::kAnd || node->op == Op::kOr) {
    return ProveCondition(a, holds) || ProveGiven(a, !holds, b, holds);
  }
  if (!IsComparison(node->op) || !a.type().is_integer()) return false;
  const Poly left = ToPoly(a);
  return ProveComparison(holds ? node->op : Negated(node->op), Expand(left - ToPoly(b)));
}

bool Algebra::ProveComparison(Op op, const Poly& difference) {
  if (!difference.valid()) return false;
  switch (op) {
    case Op::kLt:
      return IsPositive(-difference);
    case Op::kLe:
      return IsNonNegative(-difference);
    case Op::kGt:
      return IsPositive(difference);
    case Op::kGe:
      return IsNonNegative(difference);
    case Op::kEq: {
      const Poly shortest = Recombine(difference);
      return IsNonNegative(shortest) && IsNonNegative(-shortest);
    }
    default: {
      const int64_t step = Factor(difference.WithoutConstant());
      return (step > 1 && difference.constant() % step != 0) || IsPositive(difference) ||
             IsPositive(-difference);
    }
  }
}

}  // namespace codegen::arith
