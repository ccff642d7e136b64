#include <cmath>

#include "transform/legalize/kernel_rewriter.h"
#include "transform/legalize/legalize.h"
#include "transform/legalize/math/library.h"

namespace codegen::legalize {
namespace {

bool HasNormalReciprocal(double value, DataType type) {
  const double limit = std::ldexp(1.0, type.bits == 64 ? 1022 : 126);
  return std::fabs(value) <= limit && std::fabs(value) >= 1 / limit;
}

class MathRewriter : public KernelRewriter {
 public:
  using KernelRewriter::KernelRewriter;

 protected:
  using KernelRewriter::VisitExpr_;

  Expr VisitExpr_(const OpNode* node) override {
    const Expr result = KernelRewriter::VisitExpr_(node);
    if (!node->type.is_float() || IsHalfFloat(node->type)) return result;
    const Expr lowered = Lower(*result.As<OpNode>());
    return lowered ? lowered : result;
  }

 private:
  // Null if the operation stays.
  Expr Lower(const OpNode& node) {
    const Exprs& args = node.args;
    if (node.op == Op::kDiv) return Divide(node);
    if (node.op == Op::kSqrt) {
      return node.exact && !RoundsCorrectly(node.type) ? Call("exact_sqrt", node) : Expr();
    }
    if (const Expr product = node.op == Op::kPow ? SmallPower(args[0], args[1]) : Expr()) {
      return product;
    }
    const std::string name(InfoOf(node.op).name);
    if (HasBuiltin(name, node.type)) return {};
    if (node.op == Op::kFma) return UnaidedFma(node);
    if (node.op == Op::kRsqrt) return 1 / MakeOp(Op::kSqrt, args);
    if (node.op == Op::kMod && HasBuiltin("fmod", node.type)) return FlooredRemainder(node);
    const bool is_remainder = node.op == Op::kMod || node.op == Op::kFmod;
    return is_remainder || node.op > Op::kRsqrt ? Call(name, node) : Expr();
  }

  bool RoundsCorrectly(DataType type) const { return type.bits == 64 || target().exact_division; }

  Expr Call(const std::string& name, const OpNode& node) const {
    return CallLibrary(name + "_" + node.type.element().ToString(), node.args, target());
  }

  Expr UnaidedFma(const OpNode& node) const {
    if (!node.exact) return node.args[0] * node.args[1] + node.args[2];
    if (HasBuiltin("exact_fma", node.type)) return {};
    if (node.type.element() == kF32) return Call("exact_fma", node);
    throw UnsupportedError("exact_fma.f64", target().spec.ToString() + " has no exact fma of f64",
                           node.location);
  }

  Expr Divide(const OpNode& node) {
    const Expr& a = node.args[0];
    const Expr& b = node.args[1];
    if (node.exact) return RoundsCorrectly(node.type) ? Expr() : Call("exact_div", node);
    if (const auto constant = AsFloat(b); constant && HasNormalReciprocal(*constant, node.type)) {
      return a * (1 / *constant);
    }
    if (node.type.element() != kF32) return {};
    if (const auto* shared = b.As<BroadcastNode>()) return DivideByScalar(a, shared->value);
    return target().exact_division || HasBuiltin("div", kF32) ? Expr() : Call("div", node);
  }

  // One division serves all lanes, and a backend can hoist it out of a loop. Both operands are
  // scaled first if the reciprocal would not be a normal number.
  Expr DivideByScalar(const Expr& vector, const Expr& scalar) {
    const Expr divisor = Reusable(scalar, "divisor");
    const Expr scale = Name(CallLibrary("divisor_scale_f32", {divisor}, target()), "scale");
    return vector * scale * Name(1 / (divisor * scale), "reciprocal");
  }

  Expr SmallPower(const Expr& base, const Expr& exponent) {
    const double count = AsFloat(exponent).value_or(0);
    if (count != 1 && count != 2 && count != 3 && count != 4) return {};
    const Expr factor = Reusable(base, "base");
    Expr product = factor;
    // The last product is exact so that it is not fused: pow gives a rounded result.
    for (int i = 1; i < count; ++i) product = MakeOp(Op::kMul, {product, factor}, true);
    return product;
  }

  Expr FlooredRemainder(const OpNode& node) {
    const Expr b = Reusable(node.args[1], "divisor");
    const Expr rest = Name(MakeOp(Op::kFmod, {node.args[0], b}, false, node.location), "remainder");
    const Expr is_opposed = Ne(rest, 0) & Ne(rest < 0, b < 0);
    return MakeOp(Op::kCopySign, {Select(is_opposed, rest + b, rest), b});
  }
};

}  // namespace

LoweredFunc LegalizeMath(const LoweredFunc& func, const PassContext& context) {
  return MathRewriter(func, context).Run();
}

}  // namespace codegen::legalize
