#include "ir/analysis.h"
#include "transform/legalize/kernel_rewriter.h"
#include "transform/legalize/legalize.h"

namespace codegen::legalize {
namespace {

const OpNode* AsFusable(const Expr& expr) {
  const OpNode* product = AsOp(expr, Op::kMul);
  return product != nullptr && !product->exact ? product : nullptr;
}

Expr Negated(const Expr& value) {
  const auto constant = AsFloat(value);
  return constant ? ConstantLike(value, -*constant) : -value;
}

class FmaRewriter : public KernelRewriter {
 public:
  using KernelRewriter::KernelRewriter;

 protected:
  using KernelRewriter::VisitExpr_;

  Expr VisitExpr_(const OpNode* node) override {
    Expr result = KernelRewriter::VisitExpr_(node);
    const bool subtracts = node->op == Op::kSub;
    if ((node->op != Op::kAdd && !subtracts) || node->exact || !node->type.is_float() ||
        IsHalfFloat(node->type) || !HasBuiltin("fma", node->type)) {
      return result;
    }
    const Exprs& args = result.As<OpNode>()->args;
    const auto signed_term = [&](const Expr& term) { return subtracts ? Negated(term) : term; };
    if (const OpNode* product = AsFusable(args[1])) {
      return MakeOp(Op::kFma, {product->args[0], signed_term(product->args[1]), args[0]}, false,
                    node->location);
    }
    if (const OpNode* product = AsFusable(args[0])) {
      return MakeOp(Op::kFma, {product->args[0], product->args[1], signed_term(args[1])}, false,
                    node->location);
    }
    return result;
  }
};

}  // namespace

LoweredFunc FormFma(const LoweredFunc& func, const PassContext& context) {
  const Target& target = context.target;
  if (!target.HasBuiltin("fma", kF32) && !target.HasBuiltin("fma", kF64)) return func;
  return FmaRewriter(func, context).Run();
}

}  // namespace codegen::legalize
