#include <algorithm>
#include <bit>

#include "ir/analysis.h"
#include "transform/legalize/math/library.h"
#include "transform/legalize/operations.h"

namespace codegen::legalize {
namespace {

Expr TruncDiv(const Expr& a, const Expr& b) { return MakeOp(Op::kTruncDiv, {a, b}); }
Expr TruncMod(const Expr& a, const Expr& b) { return MakeOp(Op::kTruncMod, {a, b}); }
Expr ZeroIf(const Expr& condition, const Expr& value) {
  return Select(condition, ConstantLike(value, 0), value);
}

bool IsAtLeast(KernelRewriter& out, const Expr& value, int64_t least) {
  const DataType type = value.type();
  if (const auto constant = AsInt(value))
    return *constant >= least || (type.is_unsigned() && *constant < 0);
  if (type.is_unsigned() && least <= 0) return true;
  if (const auto* broadcast = value.As<BroadcastNode>())
    return IsAtLeast(out, broadcast->value, least);
  if (const auto min = out.analyzer().RangeOf(value).min; min && *min >= least) return true;
  return type == kIndex && out.analyzer().CanProve(value >= least);
}

class Division {
 public:
  Division(KernelRewriter& out, Op op, const Exprs& args)
      : out_(out),
        floors_(op == Op::kDiv || op == Op::kMod),
        wants_quotient_(op == Op::kDiv || op == Op::kTruncDiv),
        a_(args[0]),
        b_(args[1]),
        bits_(out.BitsOf(a_.type())) {}

  Expr Lower() {
    const auto constant = AsInt(b_);
    if (constant == 0) return b_;
    if (floors_ && IsPowerOfTwo(constant)) return ByShifting(*constant);
    const bool has_no_sign = IsAtLeast(out_, a_, 0);
    if (has_no_sign && IsPowerOfTwo(constant)) return ByShifting(*constant);
    if (IsAtLeast(out_, b_, 1)) return has_no_sign ? Truncating(b_) : ByPositive();
    b_ = out_.Reusable(b_, "divisor");
    // Dividing by 1 instead gives the right remainder, and the right quotient of MIN by -1.
    const Expr result = has_no_sign && IsAtLeast(out_, b_, 0) ? Truncating(Max(b_, 1)) : BySigned();
    return wants_quotient_ && !constant ? ZeroIf(Eq(b_, 0), result) : result;
  }

 private:
  static bool IsPowerOfTwo(std::optional<int64_t> value) {
    return value && *value > 0 && std::has_single_bit(static_cast<uint64_t>(*value));
  }

  Expr ByShifting(int64_t divisor) const {
    if (!wants_quotient_) return a_ & (divisor - 1);
    const int count = std::countr_zero(static_cast<uint64_t>(divisor));
    return count == 0 ? a_ : a_ >> std::min(count, bits_ - 1);
  }

  Expr Truncating(const Expr& divisor) const {
    return wants_quotient_ ? TruncDiv(a_, divisor) : TruncMod(a_, divisor);
  }

  Expr ByPositive() {
    if (!floors_ && wants_quotient_) return TruncDiv(a_, b_);
    const Expr a = out_.Reusable(a_, "dividend");
    const Expr b = wants_quotient_ ? b_ : out_.Reusable(b_, "divisor");
    if (!floors_) return a - TruncDiv(a, b) * b;
    // For a negative a, floor(a / b) is ~(~a / b).
    const Expr sign = out_.Name(a >> (bits_ - 1), "sign");
    if (wants_quotient_) return TruncDiv(a ^ sign, b) ^ sign;
    return (TruncMod(a ^ sign, b) ^ sign) + (b & sign);
  }

  Expr BySigned() {
    const Expr a = out_.Reusable(a_, "dividend");
    Expr b = b_;
    if (const auto constant = AsInt(b); !constant || *constant == -1) {
      Expr traps = Eq(b, 0);
      if (!a.type().is_index()) traps = traps | (Eq(b, -1) & Eq(a, uint64_t{1} << (bits_ - 1)));
      b = out_.Name(Select(traps, ConstantLike(b, 1), b), "safe_divisor");
    }
    if (!floors_) return wants_quotient_ ? TruncDiv(a, b) : a - TruncDiv(a, b) * b;
    const Expr quotient = out_.Name(TruncDiv(a, b), "quotient");
    const Expr remainder = out_.Name(a - quotient * b, "remainder");
    const Expr rounded_up = Ne(remainder, 0) & ((remainder ^ b) < 0);
    return wants_quotient_ ? quotient - OneIf(rounded_up, a.type())
                           : remainder + Select(rounded_up, b, ConstantLike(b, 0));
  }

  KernelRewriter& out_;
  bool floors_;
  bool wants_quotient_;
  Expr a_;
  Expr b_;
  int bits_;
};

Expr LowerShift(KernelRewriter& out, Op op, const Expr& value, const Expr& any_count) {
  const DataType type = value.type();
  const int bits = out.BitsOf(type);
  const bool keeps_sign = op == Op::kShr && type.is_signed();
  if (const auto count = AsInt(any_count)) {
    if (*count >= 0 && *count < bits) return {};
    return keeps_sign ? value >> (bits - 1) : ConstantLike(value, 0);
  }
  const ConstantRange range = out.analyzer().RangeOf(any_count);
  if ((type.is_unsigned() || range.min >= 0) && range.max && *range.max < bits) return {};
  const Expr count = out.Reusable(any_count, "count");
  const Expr oversized =
      type.is_index() ? (count < 0) | (count >= bits) : MakeCast(UnsignedOf(type), count) >= bits;
  if (keeps_sign) return value >> Select(oversized, ConstantLike(count, bits - 1), count);
  // An index must not overflow, even in a result that is dropped.
  const Expr safe_count = type.is_index() ? ZeroIf(oversized, count) : count & (bits - 1);
  return ZeroIf(oversized, MakeOp(op, {value, safe_count}));
}

// By long multiplication of half-width digits.
Expr MulHiU64(KernelRewriter& out, const Expr& a, const Expr& b) {
  const auto low = [](const Expr& x) { return MakeCast(kU64, MakeCast(kU32, x)); };
  const Expr first = out.Name((a >> 32) * low(b) + ((low(a) * low(b)) >> 32), "partial");
  const Expr second = low(a) * (b >> 32) + low(first);
  return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
}

Expr LowerMulHi(KernelRewriter& out, const Exprs& args) {
  const DataType type = args[0].type();
  if (type.bits < 32 || (type.bits == 32 && out.target().HasType(kI64))) {
    const DataType wide{type.code, static_cast<uint8_t>(type.bits == 32 ? 64 : 32)};
    return MakeCast(type, (MakeCast(wide, args[0]) * MakeCast(wide, args[1])) >> type.bits);
  }
  const Expr a = out.Reusable(args[0], "factor");
  const Expr b = out.Reusable(args[1], "factor");
  const Expr high = type.bits == 64
                        ? MulHiU64(out, ToBits(a), ToBits(b))
                        : CallLibrary("mulhi_u32", {ToBits(a), ToBits(b)}, out.target());
  if (type.is_unsigned()) return high;
  const int top = type.bits - 1;
  return FromBits(type, high) - ((a >> top) & b) - ((b >> top) & a);
}

Expr LowerBitCount(KernelRewriter& out, Op op, const Expr& value) {
  const DataType type = value.type();
  const std::string name(InfoOf(op).name);
  const auto count = [&](const Expr& bits) {
    const Expr word = MakeCast(kU32, bits);
    return out.HasBuiltin(name, kU32) ? MakeOp(op, {word})
                                      : CallLibrary(name + "_u32", {word}, out.target());
  };
  if (type.bits <= 32) {
    const int padding = op == Op::kClz ? type.bits - 32 : 0;
    return MakeCast(type, AddConstant(count(ToBits(value)), padding));
  }
  const Expr bits = out.Reusable(ToBits(value), "bits");
  const Expr high = out.Name(count(bits >> 32), "high_count");
  const Expr low = op == Op::kClz ? ZeroIf(high < 32, count(bits)) : count(bits);
  return MakeCast(type, high + low);
}

}  // namespace

Expr LowerIntegerOperation(KernelRewriter& out, Op op, const Exprs& args) {
  switch (op) {
    case Op::kDiv:
    case Op::kMod:
    case Op::kTruncDiv:
    case Op::kTruncMod:
      return Division(out, op, args).Lower();
    case Op::kShl:
    case Op::kShr:
      return LowerShift(out, op, args[0], args[1]);
    case Op::kAbs: {
      if (args[0].type().is_unsigned()) return args[0];
      const Expr value = out.Reusable(args[0], "value");
      return Max(value, -value);
    }
    case Op::kMulHi:
      return LowerMulHi(out, args);
    case Op::kPopcount:
    case Op::kClz:
      return LowerBitCount(out, op, args[0]);
    default:
      return {};
  }
}

}  // namespace codegen::legalize
