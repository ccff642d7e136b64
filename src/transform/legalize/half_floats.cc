#include "transform/legalize/legalize.h"
#include "transform/legalize/math/library.h"
#include "transform/legalize/widening_rewriter.h"

namespace codegen::legalize {
namespace {

// Whether the result of an operation on f16 or bf16 values is always such a value.
bool NeedsNoRounding(Op op) {
  return op == Op::kNeg || op == Op::kAbs || op == Op::kSelect || op == Op::kFmod ||
         (op >= Op::kMin && op <= Op::kFmax) || (op >= Op::kCopySign && op <= Op::kRound);
}

// What a Target that has such a type computes in it.
bool IsNativeOperation(Op op) {
  return op == Op::kAdd || op == Op::kSub || op == Op::kMul || op == Op::kNeg ||
         op == Op::kSelect || IsComparison(op);
}

class HalfFloatRewriter : public WideningRewriter {
 public:
  using WideningRewriter::WideningRewriter;

 protected:
  using WideningRewriter::VisitExpr_;

  DataType HeldAs(DataType type) const override {
    return IsHalfFloat(type) && !target().HasType(type) ? kF32.WithLanes(type.lanes) : type;
  }

  Expr VisitExpr_(const OpNode* node) override {
    const DataType type = node->args.back().type();
    if (!IsHalfFloat(type) || (!IsWidened(type) && IsNativeOperation(node->op))) {
      return WideningRewriter::VisitExpr_(node);
    }
    Exprs args = VisitExprs(node->args);
    for (Expr& arg : args) {
      if (arg.type().is_float()) arg = MakeCast(kF32, arg);
    }
    const Expr result = MakeOp(node->op, std::move(args), node->exact, node->location);
    if (node->type.is_bool()) return result;
    return NeedsNoRounding(node->op) ? MakeCast(HeldAs(type), result) : Round(result, type);
  }

  Expr VisitExpr_(const CastNode* node) override {
    Expr value = VisitExpr(node->value);
    if (IsHalfFloat(value.type())) value = MakeCast(kF32, value);
    if (!IsHalfFloat(node->type)) return MakeCast(node->type, value, node->location);
    return Round(ToF32RoundedOnce(value, node->type), node->type);
  }

  Expr VisitExpr_(const BitcastNode* node) override {
    const DataType from = node->value.type();
    if (!IsWidened(from) && !IsWidened(node->type)) return WideningRewriter::VisitExpr_(node);
    const Expr value = VisitExpr(node->value);
    const Expr bits = IsWidened(from) ? MakeCast(kU16, Encode(value, from)) : ToBits(value);
    if (!IsWidened(node->type)) return FromBits(node->type, bits);
    const Expr word = MakeCast(kU32, bits);
    const Expr decoded = Call(node->type, "_from_bits", word);
    encodings_[decoded.get()] = {decoded, word};
    return decoded;
  }

 private:
  Expr Call(DataType type, const char* suffix, const Expr& arg) const {
    return CallLibrary(type.element().ToString() + suffix, {arg}, target());
  }

  Expr Round(const Expr& value, DataType type) {
    if (!IsWidened(type)) return MakeCast(type, value);
    if (const auto constant = AsFloat(value)) {
      return ConstantLike(value, *AsFloat(MakeFloat(type, *constant)));
    }
    return NoteReduction(Call(type, "_round", value), value, type);
  }

  Expr Encode(const Expr& value, DataType type) const {
    const auto found = encodings_.find(value.get());
    if (found != encodings_.end()) return found->second.second;
    return Call(type, "_to_bits", Unreduced(value, type));
  }

  // An f32 that rounds to `type` as `value` itself does. Where the nearest one would not, it is
  // truncated, with its last bit set if anything was lost.
  Expr ToF32RoundedOnce(const Expr& value, DataType type) {
    const DataType from = value.type();
    if (from.element() == kF64) return F64ToOddF32(Reusable(value, "wide"));
    // The integers that f32 cannot hold are all infinite in f16.
    if (!from.is_integer() || from.bits < 32 || type.element() == kF16)
      return MakeCast(kF32, value);
    const DataType fixed{from.is_signed() ? TypeCode::kInt : TypeCode::kUInt,
                         static_cast<uint8_t>(BitsOf(from))};
    return IntegerToOddF32(Reusable(MakeCast(fixed, value), "whole"));
  }

  Expr F64ToOddF32(const Expr& value) {
    const Expr nearest = Name(MakeCast(kF32, value), "nearest");
    const Expr back = Name(MakeCast(kF64, nearest), "back");
    const Expr is_above = MakeOp(Op::kAbs, {back}) > MakeOp(Op::kAbs, {value});
    const Expr is_inexact = (back < value) | (back > value);
    return MakeBitcast(kF32, (ToBits(nearest) - OneIf(is_above, kU32)) | OneIf(is_inexact, kU32));
  }

  Expr IntegerToOddF32(const Expr& value) {
    const Expr size = Name(ToBits(MakeOp(Op::kAbs, {value})), "size");
    const Expr lost = Name((Not(ConstantLike(size, 0)) >> MakeOp(Op::kClz, {size})) >> 24, "lost");
    const Expr kept = (size | ((size & lost) + lost)) & Not(lost);
    const Expr result = Name(MakeCast(kF32, kept), "odd");
    return value.type().is_signed() ? Select(value < 0, -result, result) : result;
  }

  // Values that were decoded from bits, with those bits.
  std::unordered_map<const ExprNode*, std::pair<Expr, Expr>> encodings_;
};

}  // namespace

LoweredFunc LegalizeHalfFloats(const LoweredFunc& func, const PassContext& context) {
  return UsesType(func, IsHalfFloat) ? HalfFloatRewriter(func, context).Run() : func;
}

}  // namespace codegen::legalize
