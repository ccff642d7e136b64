#include "transform/legalize/operations.h"

#include "transform/legalize/legalize.h"

namespace codegen::legalize {
namespace {

class OperationRewriter : public KernelRewriter {
 public:
  using KernelRewriter::KernelRewriter;

 protected:
  using KernelRewriter::VisitExpr_;

  Expr VisitExpr_(const OpNode* node) override {
    const Expr result = KernelRewriter::VisitExpr_(node);
    const Exprs& args = result.As<OpNode>()->args;
    const DataType type = args.back().type();
    if (node->op == Op::kAny && !type.is_vector()) return args[0];
    if (HasBuiltin(InfoOf(node->op).name, type) && !IsFloorDivision(node->op, type)) return result;
    const Expr lowered = type.is_float()        ? LowerFloatOperation(*this, node->op, args)
                         : type.is_integer()    ? LowerIntegerOperation(*this, node->op, args)
                         : node->op == Op::kAny ? OrOfLanes(args[0])
                                                : Expr();
    return lowered ? lowered : result;
  }

  Expr VisitExpr_(const CastNode* node) override {
    const Expr value = VisitExpr(node->value);
    if (value.type().is_bool()) return OneIf(value, node->type);
    if (node->type.is_bool()) return Ne(value, 0);
    if (value.type().is_float() && node->type.is_integer() && !HasBuiltin("cast_sat", node->type)) {
      return LowerFloatToInteger(*this, node->type, value);
    }
    return MakeCast(node->type, value, node->location);
  }

 private:
  // The builtin of this name is about floats.
  static bool IsFloorDivision(Op op, DataType type) { return op == Op::kDiv && type.is_integer(); }

  Expr OrOfLanes(const Expr& vector) {
    const Expr lanes = Reusable(vector, "lanes");
    Expr result = MakeExtract(lanes, 0);
    for (int i = 1; i < lanes.type().lanes; ++i) result = result | MakeExtract(lanes, i);
    return result;
  }
};

}  // namespace

LoweredFunc LegalizeOperations(const LoweredFunc& func, const PassContext& context) {
  return OperationRewriter(func, context).Run();
}

}  // namespace codegen::legalize
