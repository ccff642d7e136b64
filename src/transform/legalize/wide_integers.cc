#include "ir/analysis.h"
#include "support/check.h"
#include "transform/legalize/legalize.h"
#include "transform/legalize/math/library.h"
#include "transform/legalize/splitting_rewriter.h"

namespace codegen::legalize {
namespace {

bool IsWide(DataType type) { return IsFixedInteger(type) && type.bits == 64; }

// Both halves are u32.
struct Pair {
  Expr lo;
  Expr hi;
};

Expr AsSigned(const Expr& word) { return MakeCast(kI32, word); }
Expr ShiftRight(const Expr& word, const Expr& count, bool is_signed) {
  if (AsInt(count) == 0) return word;
  return is_signed ? MakeCast(kU32, AsSigned(word) >> AsSigned(count)) : word >> count;
}
// All ones if the word's top bit is set, else zero.
Expr SignOf(const Expr& word) { return ShiftRight(word, ConstantLike(word, 31), true); }

// These skip the zero halves of widened values and of constants.
Expr Sum(const Expr& a, const Expr& b) { return AsInt(a) == 0 ? b : AsInt(b) == 0 ? a : a + b; }
Expr Product(const Expr& a, const Expr& b) { return AsInt(a) == 0 ? a : AsInt(b) == 0 ? b : a * b; }
Expr Bitwise(Op op, const Expr& a, const Expr& b) {
  if (AsInt(a) == 0) return op == Op::kAnd ? a : b;
  if (AsInt(b) == 0) return op == Op::kAnd ? b : a;
  return MakeOp(op, {a, b});
}

Pair Choose(const Expr& condition, const Pair& a, const Pair& b) {
  return {Select(condition, a.lo, b.lo), Select(condition, a.hi, b.hi)};
}

// The operands of these are reusable.
Expr Less(const Pair& a, const Pair& b, bool is_signed) {
  const Expr high = is_signed ? AsSigned(a.hi) < AsSigned(b.hi) : a.hi < b.hi;
  return high | (Eq(a.hi, b.hi) & (a.lo < b.lo));
}

Pair Subtract(const Pair& a, const Pair& b) {
  return {a.lo - b.lo, a.hi - b.hi - OneIf(a.lo < b.lo, kU32)};
}

// `sign` is all ones to negate, or zero.
Pair NegateIf(const Expr& sign, const Pair& a) {
  return {(a.lo ^ sign) - sign, (a.hi ^ sign) + OneIf(Ne(sign, 0) & Eq(a.lo, 0), kU32)};
}

// Only core operations arrive, on their easy domains, and only those are made.
class WideIntegerRewriter : public SplittingRewriter {
 public:
  using SplittingRewriter::SplittingRewriter;

 protected:
  using SplittingRewriter::VisitExpr_;

  std::vector<DataType> PartTypes(DataType type) const override {
    if (!IsWide(type)) return {type};
    return {kU32.WithLanes(type.lanes), kU32.WithLanes(type.lanes)};
  }

  std::string PartName(const std::string& name, size_t part) const override {
    return name + (part == 0 ? "_lo" : "_hi");
  }

  Exprs SplitOperation(const Expr& expr) override {
    const Pair pair = Compute(expr);
    return {pair.lo, pair.hi};
  }

  Expr VisitExpr_(const OpNode* node) override {
    if (!IsWide(node->args[0].type())) return SplittingRewriter::VisitExpr_(node);
    const bool is_signed = node->args[0].type().is_signed();
    const Pair a = Operand(node->args[0]);
    const Pair b = Operand(node->args[1]);
    if (node->op == Op::kEq) return Eq(a.lo, b.lo) & Eq(a.hi, b.hi);
    if (node->op == Op::kNe) return Ne(a.lo, b.lo) | Ne(a.hi, b.hi);
    if (node->op == Op::kLt) return Less(a, b, is_signed);
    if (node->op == Op::kGt) return Less(b, a, is_signed);
    return Not(node->op == Op::kLe ? Less(b, a, is_signed) : Less(a, b, is_signed));
  }

  Expr VisitExpr_(const CastNode* node) override {
    const DataType from = node->value.type();
    if (!IsWide(from)) return SplittingRewriter::VisitExpr_(node);
    if (node->type.is_index()) return MakeCast(kIndex, AsSigned(PairOf(node->value).lo));
    if (!node->type.is_float()) return MakeCast(node->type, PairOf(node->value).lo);
    const Pair a = Operand(node->value);
    if (from.is_unsigned()) return Call("u64_to_f32", {a.lo, a.hi});
    const Expr sign = Name(SignOf(a.hi), "sign");
    const Pair size = NegateIf(sign, a);
    return MakeBitcast(kF32, ToBits(Call("u64_to_f32", {size.lo, size.hi})) | (sign << 31));
  }

 private:
  Expr Call(const std::string& name, Exprs args) const {
    return CallLibrary(name, std::move(args), target());
  }
  Pair PairOf(const Expr& expr) {
    const Exprs parts = Split(expr);
    return {parts[0], parts[1]};
  }
  Pair Named(const Pair& pair, const std::string& name) {
    return {Reusable(pair.lo, name + "_lo"), Reusable(pair.hi, name + "_hi")};
  }
  Pair Operand(const Expr& expr) { return Named(PairOf(expr), "wide"); }

  Pair Compute(const Expr& expr) {
    const int lanes = expr.type().lanes;
    if (const auto value = AsInt(expr)) {
      return {MakeInt(kU32.WithLanes(lanes), *value), MakeInt(kU32.WithLanes(lanes), *value >> 32)};
    }
    if (const auto* op = expr.As<OpNode>()) return ComputeOp(*op);
    if (const auto* cast = expr.As<CastNode>()) return Widen(cast->value, expr.type().is_signed());
    if (const auto* bitcast = expr.As<BitcastNode>()) return PairOf(bitcast->value);
    if (const auto* broadcast = expr.As<BroadcastNode>()) {
      const Pair each = PairOf(broadcast->value);
      return {MakeBroadcast(each.lo, lanes), MakeBroadcast(each.hi, lanes)};
    }
    if (const auto* ramp = expr.As<RampNode>()) {
      const Expr steps = MakeCast(expr.type(), LaneNumbers(kU32.WithLanes(lanes)));
      return PairOf(ramp->base + ramp->stride * steps);
    }
    const auto* shuffle = expr.As<ShuffleNode>();
    if (shuffle == nullptr) throw InternalError("an intrinsic uses a type that its Target lacks");
    Exprs low;
    Exprs high;
    for (const Expr& value : shuffle->values) {
      const Pair pair = PairOf(value);
      low.push_back(pair.lo);
      high.push_back(pair.hi);
    }
    return {MakeShuffle(low, shuffle->lanes), MakeShuffle(high, shuffle->lanes)};
  }

  Pair Widen(const Expr& source, bool to_signed) {
    const DataType from = source.type();
    if (IsWide(from)) return PairOf(source);
    const Expr value = VisitExpr(source);
    if (from.is_float()) return FromFloat(Reusable(value, "real"), to_signed);
    if (from.is_unsigned()) return {MakeCast(kU32, value), MakeInt(kU32.WithLanes(from.lanes), 0)};
    const Expr low = Reusable(MakeCast(kU32, value), "low");
    return {low, SignOf(low)};
  }

  Pair FromFloat(const Expr& value, bool to_signed) {
    const Expr size = Name(MakeBitcast(kF32, ToBits(value) & 0x7fffffff), "size");
    const Expr high = Name(MakeCast(kU32, size * 0x1p-32), "high");
    const Pair whole{MakeCast(kU32, size - MakeCast(kF32, high) * 0x1p32), high};
    return to_signed ? NegateIf(Name(SignOf(ToBits(value)), "sign"), Named(whole, "whole")) : whole;
  }

  Pair ComputeOp(const OpNode& node) {
    const Op op = node.op;
    const bool is_signed = node.type.is_signed();
    if (op == Op::kSelect) {
      const Expr condition = Reusable(VisitExpr(node.args[0]), "taken");
      const Pair a = PairOf(node.args[1]);
      return Choose(condition, a, PairOf(node.args[2]));
    }
    if (op == Op::kNot) {
      const Pair a = PairOf(node.args[0]);
      return {Not(a.lo), Not(a.hi)};
    }
    if (op == Op::kAnd || op == Op::kOr || op == Op::kXor) {
      const Pair a = PairOf(node.args[0]);
      const Pair b = PairOf(node.args[1]);
      return {Bitwise(op, a.lo, b.lo), Bitwise(op, a.hi, b.hi)};
    }
    const Pair a = Operand(node.args[0]);
    if (op == Op::kNeg) return Subtract({ConstantLike(a.lo, 0), ConstantLike(a.lo, 0)}, a);
    if (op == Op::kShl || op == Op::kShr) {
      const Expr count = Reusable(PairOf(node.args[1]).lo, "count");
      return op == Op::kShl ? ShiftPairLeft(a, count) : ShiftPairRight(a, count, is_signed);
    }
    const Pair b = Operand(node.args[1]);
    if (op == Op::kSub) return Subtract(a, b);
    if (op == Op::kMul) return Multiply(a, b);
    if (op == Op::kTruncDiv) return is_signed ? DivideSigned(a, b) : Divide(a, b);
    if (op == Op::kTruncMod) {
      return Subtract(a, Named(Multiply(Named(Divide(a, b), "quotient"), b), "multiple"));
    }
    if (op == Op::kAdd) {
      const Expr low = Name(a.lo + b.lo, "sum_lo");
      return {low, Sum(Sum(a.hi, b.hi), OneIf(low < a.lo, kU32))};
    }
    CODEGEN_CHECK(op == Op::kMin || op == Op::kMax);
    const Expr less = Name(Less(a, b, is_signed), "less");
    return op == Op::kMin ? Choose(less, a, b) : Choose(less, b, a);
  }

  Pair Multiply(const Pair& a, const Pair& b) const {
    const Expr carried = HasBuiltin("mulhi", kU32) ? MakeOp(Op::kMulHi, {a.lo, b.lo})
                                                   : Call("mulhi_u32", {a.lo, b.lo});
    return {a.lo * b.lo, Sum(carried, Sum(Product(a.lo, b.hi), Product(a.hi, b.lo)))};
  }

  Pair Divide(const Pair& a, const Pair& b) const {
    const Expr high = MakeOp(Op::kTruncDiv, {a.hi, Max(b.lo, 1)});
    return {Call("div_u64_low", {a.lo, a.hi, b.lo, b.hi}),
            Select(Eq(b.hi, 0), high, ConstantLike(high, 0))};
  }

  Pair DivideSigned(const Pair& a, const Pair& b) {
    const Expr a_sign = Name(SignOf(a.hi), "sign");
    const Expr b_sign = Name(SignOf(b.hi), "sign");
    const Pair dividend = Named(NegateIf(a_sign, a), "dividend");
    const Pair quotient =
        Named(Divide(dividend, Named(NegateIf(b_sign, b), "divisor")), "quotient");
    return NegateIf(Name(a_sign ^ b_sign, "sign"), quotient);
  }

  Pair ShiftPairLeft(const Pair& a, const Expr& count) {
    const Expr zero = ConstantLike(count, 0);
    if (const auto n = AsInt(count)) {
      if (*n == 0) return a;
      if (*n >= 32) return {zero, *n == 32 ? a.lo : a.lo << (*n - 32)};
      return {a.lo << *n, (a.hi << *n) | (a.lo >> (32 - *n))};
    }
    const Expr within = Name(count & 31, "within");
    const Expr low = Name(a.lo << within, "shifted");
    const Expr high = (a.hi << within) | ((a.lo >> 1) >> (31 - within));
    return Choose(count < 32, {low, high}, {zero, low});
  }

  Pair ShiftPairRight(const Pair& a, const Expr& count, bool is_signed) {
    const Expr fill = is_signed ? SignOf(a.hi) : ConstantLike(count, 0);
    if (const auto n = AsInt(count)) {
      if (*n == 0) return a;
      if (*n >= 32) return {ShiftRight(a.hi, ConstantLike(count, *n - 32), is_signed), fill};
      return {(a.lo >> *n) | (a.hi << (32 - *n)), ShiftRight(a.hi, count, is_signed)};
    }
    const Expr within = Name(count & 31, "within");
    const Expr high = Name(ShiftRight(a.hi, within, is_signed), "shifted");
    const Expr low = (a.lo >> within) | ((a.hi << 1) << (31 - within));
    return Choose(count < 32, {low, high}, {high, fill});
  }
};

}  // namespace

LoweredFunc LegalizeWideIntegers(const LoweredFunc& func, const PassContext& context) {
  if (context.target.HasType(kI64) || !UsesType(func, IsWide)) return func;
  return WideIntegerRewriter(func, context).Run();
}

}  // namespace codegen::legalize
