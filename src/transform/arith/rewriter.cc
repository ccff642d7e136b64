#include "transform/arith/rewriter.h"

#include "codegen/ir/make.h"
#include "transform/arith/constant_folding.h"

namespace codegen::arith {
namespace {

// The most nodes that are worth evaluating needlessly to save a branch.
constexpr int64_t kMaxEagerSize = 12;
// Larger conjunctions are not searched for terms that others imply.
constexpr int64_t kMaxImplicationSize = 64;

Expr BoolLike(const Expr& like, bool value) { return MakeInt(like.type(), value ? 1 : 0); }

bool IsCheap(const Expr& expr) {
  if (expr->size > kMaxEagerSize) return false;
  bool is_cheap = true;
  ForEachExpr(expr, [&](const Expr& part) {
    const auto* node = part.As<OpNode>();
    if (node == nullptr || !node->type.is_float()) return;
    is_cheap &= InfoOf(node->op).max_ulps < 1 && node->op != Op::kMod && node->op != Op::kFmod;
  });
  return is_cheap;
}

// Whether every value of `from` is one of `to`.
bool Widens(DataType from, DataType to) {
  if (from.is_float()) return to.is_float() && to.bits > from.bits;
  if (!from.is_integer() || !to.is_integer()) return false;
  return from.is_signed() == to.is_signed() ? to.bits >= from.bits
                                            : to.is_signed() && to.bits > from.bits;
}

}  // namespace

Expr Rewriter::VisitExpr(const Expr& expr) {
  if (IsIndexArithmetic(expr) && !expr->has_block) return RewriteIndex(SimplifyLeaves(expr));
  return IRMutator::VisitExpr(expr);
}

bool Rewriter::Computes(DataType type) const {
  return target_ == nullptr || type.is_index() || target_->HasType(type);
}

Expr Rewriter::VisitExpr_(const VarNode* node) {
  Expr var(node);
  if (node->type.is_bool()) return Decide(var);
  if (!node->type.is_index()) return var;
  const Range range = algebra_.atom(algebra_.VariableAtom(Var(node))).known.range;
  return range.is_point() ? MakeInt(node->type, range.min) : var;
}

Expr Rewriter::VisitExpr_(const OpNode* node) { return RewriteOp(IRMutator::VisitExpr_(node)); }

Expr Rewriter::RewriteOp(const Expr& expr) {
  const auto* node = expr.As<OpNode>();
  if (node == nullptr || expr->has_block) return expr;
  if (Expr folded = FoldOp(node->op, node->args)) return folded;
  if (node->args[0].type().is_vector()) {
    if (Expr result = RewriteVectorOp(node)) return result;
  }
  const DataType operand = node->args.back().type();
  Expr result;
  if (node->op == Op::kSelect) {
    result = RewriteChoice(*AsChoice(expr));
  } else if (operand.is_bool()) {
    result = RewriteLogic(node);
  } else if (IsComparison(node->op)) {
    result = Decide(expr);
    if (result.SameAs(expr) && operand.is_index()) result = RewriteIndexComparison(node);
  } else if (operand.is_integer() && (node->op == Op::kMin || node->op == Op::kMax)) {
    const Expr& a = node->args[0];
    const Expr& b = node->args[1];
    if (algebra_.Prove(a <= b)) return node->op == Op::kMin ? a : b;
    if (algebra_.Prove(a >= b)) return node->op == Op::kMin ? b : a;
  } else if (operand.is_integer() && node->op == Op::kAbs) {
    if (algebra_.Prove(node->args[0] >= 0)) return node->args[0];
  } else if (Expr simpler = ApplyIdentities(node)) {
    return simpler;
  } else if (node->op == Op::kAnd || node->op == Op::kMod || node->op == Op::kTruncMod) {
    // A mask or a modulo that changes nothing.
    const int64_t k = AsInt(node->args[1]).value_or(0);
    if (k <= 0 || k == INT64_MAX || (node->op == Op::kAnd && (k & (k + 1)) != 0)) return expr;
    const Poly value = algebra_.ToPoly(node->args[0]);
    const int64_t most = node->op == Op::kAnd ? k : k - 1;
    if (algebra_.IsNonNegative(most - value) && algebra_.IsNonNegative(value)) return node->args[0];
  }
  return result ? result : expr;
}

Expr Rewriter::Decide(const Expr& condition) {
  if (algebra_.Prove(condition, true)) return BoolLike(condition, true);
  return algebra_.Prove(condition, false) ? BoolLike(condition, false) : condition;
}

Expr Rewriter::RewriteLogic(const OpNode* node) {
  const Expr& a = node->args.front();
  const Expr& b = node->args.back();
  if (node->op == Op::kNot) {
    const auto* inner = a.As<OpNode>();
    if (inner == nullptr) return {};
    if (inner->op == Op::kNot) return inner->args[0];
    const bool is_ordering = inner->op >= Op::kLt && inner->args[0].type().is_float();
    if (!IsComparison(inner->op) || is_ordering) return {};
    return MakeOp(Negated(inner->op), inner->args, false, inner->location);
  }
  if (node->op == Op::kAny) return a.type().is_vector() ? Decide(Expr(node)) : a;
  if (node->op != Op::kAnd && node->op != Op::kOr) {
    const auto constant = AsInt(b);
    if (!constant) return {};
    return (*constant != 0) == (node->op == Op::kEq) ? a : RewriteOp(Not(a));
  }
  // The value of an operand that leaves the result to the other.
  const bool neutral = node->op == Op::kAnd;
  for (const auto& [x, y] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    if (const auto constant = AsInt(*y)) return (*constant != 0) == neutral ? *x : *y;
  }
  if (node->size > kMaxImplicationSize) return {};
  for (const auto& [x, y] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    const size_t mark = algebra_.Mark();
    algebra_.Assume(*x, neutral);
    const auto implied = AsInt(Decide(*y));
    algebra_.Rollback(mark);
    if (implied) return (*implied != 0) == neutral ? *x : BoolLike(a, !neutral);
  }
  return {};
}

// The rules that a select and a lazy `if` share.
Expr Rewriter::RewriteChoice(const Choice& choice) {
  const auto& [condition, a, b] = choice;
  if (const auto constant = AsInt(condition)) return *constant != 0 ? a : b;
  if (Equal(a, b) && !condition->has_block) return a;
  if (a.type() != condition.type() || !AsInt(a) || !AsInt(b)) return {};
  return AsInt(a) == 1 ? condition : RewriteOp(Not(condition));
}

Expr Rewriter::VisitExpr_(const IfExprNode* node) {
  const Expr condition = VisitExpr(node->condition);
  if (const auto constant = AsInt(condition)) {
    return VisitExpr(*constant != 0 ? node->then_value : node->else_value);
  }
  const auto visit_side = [&](const Expr& value, bool taken) {
    if (AsInt(value) || value->kind == ExprKind::kFloatImm) return value;
    const size_t mark = algebra_.Mark();
    algebra_.Assume(condition, taken);
    Expr result = VisitExpr(value);
    algebra_.Rollback(mark);
    return result;
  };
  const Expr a = visit_side(node->then_value, true);
  const Expr b = visit_side(node->else_value, false);
  if (Expr result = RewriteChoice({condition, a, b})) return result;
  if (!a.type().is_vector() && Computes(a.type()) && IsCheap(a) && IsCheap(b) &&
      CanSpeculate(algebra_, a) && CanSpeculate(algebra_, b)) {
    if (a.type().is_bool() && AsInt(b) == 0) return RewriteOp(condition & a);
    if (a.type().is_bool() && AsInt(a) == 1) return RewriteOp(condition | b);
    return MakeOp(Op::kSelect, {condition, a, b}, false, node->location);
  }
  const bool same =
      condition.SameAs(node->condition) && a.SameAs(node->then_value) && b.SameAs(node->else_value);
  return same ? Expr(node) : MakeIfExpr(condition, a, b, node->location);
}

Expr Rewriter::VisitExpr_(const CastNode* node) { return RewriteCast(IRMutator::VisitExpr_(node)); }

Expr Rewriter::RewriteCast(const Expr& expr) {
  const auto* node = expr.As<CastNode>();
  if (node == nullptr || !Computes(node->type)) return expr;
  const DataType type = node->type;
  const Expr& value = node->value;
  if (Expr folded = FoldCast(type, value)) return folded;
  if (const auto* broadcast = value.As<BroadcastNode>()) {
    return MakeBroadcast(RewriteCast(MakeCast(type, broadcast->value)), type.lanes);
  }
  const auto* inner = value.As<CastNode>();
  if (inner == nullptr || !Computes(inner->value.type()) || !Computes(inner->type)) return expr;
  const DataType from = inner->value.type();
  // An i64 keeps its width through an index only if indices have 64 bits, so dropping the index is
  // the safe direction, as it is between any integers that are no narrower than the result.
  const bool only_integers = from.is_integer() && inner->type.is_integer() && type.is_integer();
  if (only_integers ? Widens(from, inner->type) || inner->type.bits >= type.bits
                    : from == type && Widens(from, inner->type)) {
    return MakeCast(type, inner->value, node->location);
  }
  return expr;
}

Expr Rewriter::VisitExpr_(const BitcastNode* node) {
  const Expr value = VisitExpr(node->value);
  if (Computes(node->type)) {
    if (Expr folded = FoldBitcast(node->type, value)) return folded;
    if (const auto* inner = value.As<BitcastNode>()) return MakeBitcast(node->type, inner->value);
    if (const auto* broadcast = value.As<BroadcastNode>()) {
      const Expr folded = FoldBitcast(node->type.element(), broadcast->value);
      return MakeBroadcast(folded ? folded : MakeBitcast(node->type, broadcast->value),
                           node->type.lanes);
    }
  }
  return value.SameAs(node->value) ? Expr(node) : MakeBitcast(node->type, value, node->location);
}

Expr Rewriter::VisitExpr_(const LoadNode* node) {
  Expr result = IRMutator::VisitExpr_(node);
  const auto* load = result.As<LoadNode>();
  const auto mask = load->mask ? AsInt(load->mask) : std::nullopt;
  if (mask == 1) return MakeLoad(load->buffer, load->indices, {}, load->location);
  if (mask == 0 && Computes(load->type) && !load->has_block) return MakeConstant(load->type, 0);
  return result;
}

Expr Rewriter::VisitExpr_(const ShuffleNode* node) {
  Expr result = IRMutator::VisitExpr_(node);
  if (result->has_block) return result;
  const Expr simpler = RewriteShuffle(result.As<ShuffleNode>());
  return simpler ? simpler : result;
}

}  // namespace codegen::arith
