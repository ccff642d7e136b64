#include <cmath>

#include "codegen/ir/make.h"
#include "support/float_bits.h"
#include "transform/arith/constant_folding.h"
#include "transform/arith/rewriter.h"

namespace codegen::arith {
namespace {

std::optional<double> AsFloat(const Expr& expr) {
  if (const auto* constant = expr.As<FloatImmNode>()) return constant->value;
  if (const auto* broadcast = expr.As<BroadcastNode>()) return AsFloat(broadcast->value);
  return std::nullopt;
}

bool IsZero(const Expr& expr, bool negative) {
  const auto value = AsFloat(expr);
  return value == 0.0 && std::signbit(*value) == negative;
}

// A rounded operand of an exact operation must not be handed to one that may fuse it. Dropping the
// exact operation would do that.
bool MayStandAlone(const OpNode* node, const Expr& operand) {
  const auto* inner = operand.As<OpNode>();
  return !node->exact || inner == nullptr || inner->exact || !HasFreedom(inner->op);
}

Expr FloatIdentity(const OpNode* node) {
  const Expr& a = node->args.front();
  const Expr& b = node->args.back();
  if (!MayStandAlone(node, a) || !MayStandAlone(node, b)) return {};
  switch (node->op) {
    case Op::kAdd:
      return IsZero(b, true) ? a : IsZero(a, true) ? b : Expr();
    case Op::kSub:
      return IsZero(b, false) ? a : Expr();
    case Op::kMul:
      return AsFloat(b) == 1.0 ? a : AsFloat(a) == 1.0 ? b : Expr();
    case Op::kDiv: {
      // By a power of two whose reciprocal is normal in every type.
      int exponent = 0;
      const double divisor = AsFloat(b).value_or(0);
      if (std::fabs(std::frexp(divisor, &exponent)) != 0.5 || std::abs(exponent) > 13) return {};
      if (divisor == 1.0) return a;
      return MakeOp(Op::kMul, {a, MakeFloat(a.type(), 1 / divisor)}, node->exact, node->location);
    }
    default:
      return {};
  }
}

// `value op constant`.
Expr WithConstant(Op op, const Expr& value, int64_t constant, const Expr& operand) {
  const DataType type = value.type();
  const bool is_all_ones = constant == WrapToType(-1, type);
  switch (op) {
    case Op::kAdd:
    case Op::kSub:
    case Op::kXor:
    case Op::kShl:
    case Op::kShr:
      return constant == 0 ? value : Expr();
    case Op::kMul:
    case Op::kDiv:
    case Op::kTruncDiv:
      return constant == 1 ? value : constant == 0 ? operand : Expr();
    case Op::kMod:
    case Op::kTruncMod:
      return constant == 0 || constant == 1 ? MakeInt(type, 0) : Expr();
    case Op::kAnd:
      return is_all_ones ? value : constant == 0 ? operand : Expr();
    case Op::kOr:
      return is_all_ones ? operand : constant == 0 ? value : Expr();
    default:
      return {};
  }
}

bool IsCommutative(Op op) {
  return op == Op::kAdd || op == Op::kMul || op == Op::kAnd || op == Op::kOr || op == Op::kXor;
}

Expr IntegerIdentity(const OpNode* node) {
  const Op op = node->op;
  if (node->args.size() != 2) return {};
  const bool swap = IsCommutative(op) && AsInt(node->args[0]);
  const Expr& a = node->args[swap ? 1 : 0];
  const Expr& b = node->args[swap ? 0 : 1];
  const auto constant = AsInt(b);
  if (!constant) {
    if (AsInt(a) == 0 && (op == Op::kShl || op == Op::kShr)) return a;
    if (!Equal(a, b)) return {};
    if (op == Op::kSub || op == Op::kXor) return MakeInt(node->type, 0);
    return op == Op::kAnd || op == Op::kOr ? a : Expr();
  }
  if (Expr result = WithConstant(op, a, *constant, b)) return result;
  // (x op j) op k = x op (j op k)
  const OpNode* inner = AsOp(a, op);
  if (!IsCommutative(op) || inner == nullptr || !AsInt(inner->args[1])) return {};
  const DataType scalar = node->type.element();
  const Expr both =
      FoldOp(op, {MakeInt(scalar, *AsInt(inner->args[1])), MakeInt(scalar, *constant)});
  if (!both) return {};
  const Expr joined = MakeOp(op, {inner->args[0], both}, false, node->location);
  const Expr simpler = IntegerIdentity(joined.As<OpNode>());
  return simpler ? simpler : joined;
}

}  // namespace

Expr ApplyIdentities(const OpNode* node) {
  if (node->op == Op::kNeg || node->op == Op::kNot) {
    const OpNode* inner = AsOp(node->args[0], node->op);
    return inner != nullptr ? inner->args[0] : Expr();
  }
  if (node->type.is_float()) return FloatIdentity(node);
  return node->type.is_integer() ? IntegerIdentity(node) : Expr();
}

}  // namespace codegen::arith
