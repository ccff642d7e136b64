#include "transform/legalize/legalize.h"
#include "transform/legalize/widening_rewriter.h"

namespace codegen::legalize {
namespace {

bool IsMissingNarrow(DataType type, const Target& target) {
  return type.is_integer() && type.bits < 32 && !target.HasType(type);
}

// Whether the low bits of the result follow from the low bits of the operands, while its high bits
// can leave the type.
bool CanOverflow(Op op) {
  return op == Op::kAdd || op == Op::kSub || op == Op::kMul || op == Op::kNeg || op == Op::kNot ||
         op == Op::kShl;
}

// Whether `to` has every value of the integer type `from`.
bool Includes(DataType to, DataType from) {
  return from.is_signed() == to.is_signed() ? from.bits <= to.bits
                                            : to.is_signed() && from.bits < to.bits;
}

class NarrowIntegerRewriter : public WideningRewriter {
 public:
  using WideningRewriter::WideningRewriter;

 protected:
  using WideningRewriter::VisitExpr_;

  DataType HeldAs(DataType type) const override {
    return IsMissingNarrow(type, target()) ? DataType{type.code, 32, type.lanes} : type;
  }

  Expr VisitExpr_(const OpNode* node) override {
    if (!IsWidened(node->type) || !CanOverflow(node->op)) return WideningRewriter::VisitExpr_(node);
    Exprs args = VisitExprs(node->args);
    args.front() = Unreduced(args.front(), node->type);
    if (node->op != Op::kShl) args.back() = Unreduced(args.back(), node->type);
    return Wrap(MakeOp(node->op, std::move(args), false, node->location), node->type);
  }

  Expr VisitExpr_(const CastNode* node) override { return Convert(node->value, node->type); }

  Expr VisitExpr_(const BitcastNode* node) override {
    // The bits of a native f16 or bf16 are narrow only beside a cast, as those in memory are.
    const DataType from = node->value.type();
    if (from.is_float() && IsWidened(node->type)) {
      return MakeCast(HeldAs(node->type), MakeBitcast(node->type, VisitExpr(node->value)));
    }
    if (node->type.is_float() && IsWidened(from)) {
      return MakeBitcast(node->type, MakeCast(from, VisitExpr(node->value)));
    }
    return IsWidened(node->type) ? Convert(node->value, node->type)
                                 : WideningRewriter::VisitExpr_(node);
  }

  Expr VisitExpr_(const RampNode* node) override {
    const Expr ramp = WideningRewriter::VisitExpr_(node);
    return IsWidened(node->type) ? Wrap(ramp, node->type) : ramp;
  }

 private:
  Expr Wrap(const Expr& raw, DataType type) {
    const int unused = 32 - type.bits;
    return NoteReduction(
        type.is_signed() ? (raw << unused) >> unused : raw & ((1 << type.bits) - 1), raw, type);
  }

  Expr Convert(const Expr& source, DataType to) {
    const DataType from = source.type();
    const Expr value = VisitExpr(source);
    // A float is in range already.
    if (!IsWidened(to) || from.is_float() || Includes(to, from)) return MakeCast(HeldAs(to), value);
    return Wrap(MakeCast(HeldAs(to), from.bits >= to.bits ? Unreduced(value, from) : value), to);
  }
};

}  // namespace

LoweredFunc LegalizeNarrowIntegers(const LoweredFunc& func, const PassContext& context) {
  const auto is_missing = [&](DataType type) { return IsMissingNarrow(type, context.target); };
  return UsesType(func, is_missing) ? NarrowIntegerRewriter(func, context).Run() : func;
}

}  // namespace codegen::legalize
