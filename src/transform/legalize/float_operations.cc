#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "transform/legalize/operations.h"

namespace codegen::legalize {
namespace {

int Precision(DataType type) { return type.bits == 64 ? 53 : 24; }
uint64_t SignBit(DataType type) { return uint64_t{1} << (type.bits - 1); }

// An operation as a builtin or in core terms.
Expr Apply(KernelRewriter& out, Op op, const Exprs& args) {
  if (out.HasBuiltin(InfoOf(op).name, args[0].type())) return MakeOp(op, args);
  return LowerFloatOperation(out, op, args);
}

// `a` if it is the lesser or the greater, else `b`, also for NaN. On x86 it is one instruction.
Expr Prefer(bool lesser, const Expr& a, const Expr& b) {
  return Select(lesser ? a < b : a > b, a, b);
}

Expr LowerMinMax(KernelRewriter& out, Op op, const Exprs& args) {
  const bool lesser = op == Op::kMin || op == Op::kFmin;
  const bool propagates = op == Op::kMin || op == Op::kMax;
  Expr a = out.Reusable(args[0], "left");
  Expr b = out.Reusable(args[1], "right");
  if (AsFloat(a)) std::swap(a, b);
  if (const auto bound = AsFloat(b); bound && !std::isnan(*bound)) {
    return propagates ? Prefer(lesser, b, a) : Prefer(lesser, a, b);
  }
  return Select(propagates ? Ne(a, a) : Ne(b, b), a, Prefer(lesser, a, b));
}

Expr LowerRounding(KernelRewriter& out, Op op, const Expr& value) {
  const DataType type = value.type();
  const Expr x = out.Reusable(value, "value");
  const Expr size = out.Name(Apply(out, Op::kAbs, {x}), "size");
  // From here up every float is whole.
  const Expr limit = ConstantLike(x, std::ldexp(1.0, Precision(type) - 1));
  Expr whole;
  if (op == Op::kRound) {
    whole = MakeOp(Op::kSub, {MakeOp(Op::kAdd, {size, limit}, true), limit}, true);
  } else {
    whole = MakeCast(type, MakeCast(SignedOf(type), Prefer(true, size, limit)));
  }
  whole = Select(size < limit, Apply(out, Op::kCopySign, {whole, x}), x);
  if (op == Op::kRound || op == Op::kTrunc) return whole;
  whole = out.Name(whole, "whole");
  return op == Op::kFloor ? Select(whole > x, whole - 1, whole)
                          : Select(whole < x, whole + 1, whole);
}

}  // namespace

Expr LowerFloatOperation(KernelRewriter& out, Op op, const Exprs& args) {
  const DataType type = args.back().type();
  switch (op) {
    case Op::kAbs:
      return FromBits(type, ToBits(args[0]) & (SignBit(type) - 1));
    case Op::kCopySign:
      return FromBits(type,
                      (ToBits(args[0]) & (SignBit(type) - 1)) | (ToBits(args[1]) & SignBit(type)));
    case Op::kIsNan: {
      const Expr value = out.Reusable(args[0], "value");
      return Ne(value, value);
    }
    case Op::kIsInf:
      return Eq(Apply(out, Op::kAbs, args), std::numeric_limits<double>::infinity());
    case Op::kMin:
    case Op::kMax:
    case Op::kFmin:
    case Op::kFmax:
      return LowerMinMax(out, op, args);
    case Op::kFloor:
    case Op::kCeil:
    case Op::kTrunc:
    case Op::kRound:
      return LowerRounding(out, op, args[0]);
    default:
      return {};
  }
}

Expr LowerFloatToInteger(KernelRewriter& out, DataType type, const Expr& value) {
  const int magnitude_bits = out.BitsOf(type) - (type.is_signed() ? 1 : 0);
  const int dropped_bits = std::max(magnitude_bits - Precision(value.type()), 0);
  const double too_large = std::ldexp(1.0, magnitude_bits);
  const Expr highest = ConstantLike(value, too_large - std::ldexp(1.0, dropped_bits));
  const Expr lowest = ConstantLike(value, type.is_signed() ? -too_large : 0);

  const Expr x = out.Reusable(value, "real");
  const Expr number =
      type.is_signed() ? out.Name(Select(Eq(x, x), x, ConstantLike(x, 0)), "number") : x;
  const Expr clamped = Prefer(true, out.Name(Prefer(false, number, lowest), "raised"), highest);
  // Machines convert to i32 best.
  const Expr result = MakeCast(type, type.bits < 32 ? MakeCast(kI32, clamped) : clamped);
  if (dropped_bits == 0) return result;
  return Select(x >= too_large, ConstantLike(result, ~uint64_t{0} >> (64 - magnitude_bits)),
                result);
}

}  // namespace codegen::legalize
