#include "codegen/ops/conversion.h"

#include <fmt/core.h>

#include <cstdint>

#include "codegen/ir/builder.h"
#include "ops/arithmetic.h"

namespace codegen::ops {
namespace {

// Within these no product is denormal unless it rounds to 0, so a target that flushes agrees.
constexpr double kLeastScale = 0x1p-50;
constexpr double kGreatestScale = 0x1p50;

// A value that gives the rounded one when it is truncated.
Expr BeforeTruncation(const Expr& value, Rounding rounding) {
  if (rounding == Rounding::kTowardZero) return value;
  if (rounding == Rounding::kNearestEven) return MakeOp(Op::kRound, {value});
  // Adding a whole half would carry the value just below a half up to 1.
  const double almost_half = 0.5 - (value.type().bits == 64 ? 0x1p-54 : 0x1p-25);
  return Exactly(Op::kAdd, value, MakeOp(Op::kCopySign, {Like(value, almost_half), value}));
}

// Targets disagree on what becomes of a NaN's payload, so every NaN gives the same one. With a
// payload of all ones, it survives both devices that keep payloads and those that replace them.
Expr ConvertFloat(DataType type, const Expr& value) {
  if (type == value.type()) return value;
  const DataType bits = {TypeCode::kUInt, type.bits};
  const Expr wide = value.type().bits == 16 ? MakeCast(kF32, value) : value;
  const Expr nan = MakeInt(bits, INT64_MAX >> (64 - type.bits));
  return MakeBitcast(type, Select(IsNan(wide), nan, MakeBitcast(bits, MakeCast(type, wide))));
}

Expr SaturateInteger(DataType type, Expr value) {
  const DataType from = value.type();
  const auto magnitude_bits = [](DataType t) { return t.bits - (t.is_signed() ? 1 : 0); };
  if (magnitude_bits(type) < magnitude_bits(from)) {
    value = Min(value, static_cast<int64_t>((uint64_t{1} << magnitude_bits(type)) - 1));
  }
  if (from.is_signed() && type.is_unsigned()) value = Max(value, 0);
  if (from.is_signed() && type.is_signed() && type.bits < from.bits) {
    value = Max(value, -(int64_t{1} << magnitude_bits(type)));
  }
  return MakeCast(type, value);
}

Expr ConvertUnscaled(DataType type, const Expr& value, Rounding rounding) {
  const DataType from = value.type();
  if (type.is_float()) return from.is_float() ? ConvertFloat(type, value) : MakeCast(type, value);
  if (!from.is_float()) return SaturateInteger(type, value);
  return RoundToInteger(type, MakeCast(from == kF64 ? kF64 : kF32, value), rounding);
}

void CheckEncoding(const Encoding& encoding) {
  const DataType type = encoding.type;
  if (type.is_bool() || type.is_index() || type.is_vector()) {
    throw Error(fmt::format("a conversion takes integers and floats, not {}", type.ToString()));
  }
  if (encoding.scaling == Scaling::kNone) {
    if (encoding.has_zero_point) throw Error("a zero point needs a scale");
  } else if (type.is_float() || type.bits > 32) {
    throw Error(
        fmt::format("only an integer of up to 32 bits can have a scale, not {}", type.ToString()));
  }
}

// The parameters that one side's encoding adds.
class Quantization {
 public:
  Quantization(FunctionBuilder& f, const std::string& name, const Encoding& encoding,
               const Expr& channels) {
    if (encoding.scaling == Scaling::kNone) return;
    const auto declare = [&](const char* suffix, DataType type) -> Param {
      if (encoding.scaling == Scaling::kPerTensor)
        return {nullptr, f.ScalarParam(name + suffix, type)};
      return {f.Input(name + suffix, type, {channels}).buffer()};
    };
    scale_ = declare("_scale", kF32);
    if (encoding.has_zero_point) zero_point_ = declare("_zero_point", kI32);
    const auto is_valid = [](const Expr& scale) {
      return And(scale >= kLeastScale, scale <= kGreatestScale);
    };
    if (scale_.scalar) {
      f.Require(is_valid(scale_.scalar));
      return;
    }
    f.Parallel("channel", channels, [&](const Expr& channel) {
      f.If(Not(is_valid(Scale(channel))), [&] {
        f.Add(MakeFault(fmt::format("each of '{}_scale' must be from 2^-50 to 2^50", name)));
      });
    });
  }

  Expr Scale(const Expr& channel) const {
    const Expr scale = Read(scale_, channel);
    return scale ? scale : MakeFloat(kF32, 1);
  }
  // Null if there is none.
  Expr ZeroPoint(const Expr& channel) const { return Read(zero_point_, channel); }

 private:
  static Expr Read(const Param& param, const Expr& channel) {
    return param.buffer ? MakeLoad(param.buffer, {channel}) : Expr(param.scalar);
  }

  Param scale_;
  Param zero_point_;
};

Expr ConvertScaled(DataType type, const Expr& source, const Expr& ratio, const Expr& zero_from,
                   const Expr& zero_to, Rounding rounding) {
  const DataType real = source.type() == kF64 || type == kF64 ? kF64 : kF32;
  Expr value = MakeCast(real, source);
  if (zero_from) value = Exactly(Op::kSub, value, MakeCast(real, zero_from));
  value = Exactly(Op::kMul, value, MakeCast(real, ratio));
  if (type.is_float()) return MakeCast(type, value);
  if (!zero_to) return RoundToInteger(type, value, rounding);
  const Expr whole = MakeOp(Op::kTrunc, {BeforeTruncation(value, rounding)});
  return MakeCast(type,
                  Exactly(Op::kAdd, OrZero(Not(IsNan(whole)), whole), MakeCast(real, zero_to)));
}

}  // namespace

Expr RoundToInteger(DataType type, const Expr& value, Rounding rounding) {
  const DataType from = value.type().element();
  if (!type.is_integer() || (from != kF32 && from != kF64)) {
    throw Error(fmt::format("cannot round {} to {}", from.ToString(), type.ToString()));
  }
  return MakeCast(type, BeforeTruncation(value, rounding));
}

LoweredFunc ConvertType(const Encoding& from, const Encoding& to, Rounding rounding) {
  CheckEncoding(from);
  CheckEncoding(to);
  const bool is_scaled = from.scaling != Scaling::kNone || to.scaling != Scaling::kNone;
  const bool has_channels =
      from.scaling == Scaling::kPerChannel || to.scaling == Scaling::kPerChannel;

  FunctionBuilder f("convert");
  const IndexList shape =
      has_channels ? IndexList{f.Symbol("outer"), f.Symbol("channels"), f.Symbol("inner")}
                   : IndexList{f.Symbol("n")};
  const Expr channels = has_channels ? shape[1] : Expr();
  const BufferRef x = f.Input("x", from.type, shape);
  const Quantization of_x(f, "x", from, channels);
  const Quantization of_y(f, "y", to, channels);
  const BufferRef y = f.Output("y", to.type, shape);

  // Converts the elements along the last axis, which share their scales.
  const auto convert_row = [&](const std::vector<Expr>& row, const Expr& ratio,
                               const Expr& channel) {
    f.Parallel("i", shape.back(), [&](const Expr& i) {
      std::vector<Expr> at = row;
      at.push_back(i);
      const Expr value = f.Let("value", x.At(at));
      y.At(at) = is_scaled ? ConvertScaled(to.type, value, ratio, of_x.ZeroPoint(channel),
                                           of_y.ZeroPoint(channel), rounding)
                           : ConvertUnscaled(to.type, value, rounding);
    });
  };
  const auto ratio_at = [&](const Expr& channel) {
    return Exactly(Op::kDiv, of_x.Scale(channel), of_y.Scale(channel));
  };
  if (!has_channels) {
    convert_row({}, is_scaled ? f.Let("ratio", ratio_at({})) : Expr(), {});
    return f.Finish();
  }
  const BufferRef ratios = f.Alloc("ratios", kF32, {channels});
  f.Parallel("channel", channels,
             [&](const Expr& channel) { ratios(channel) = ratio_at(channel); });
  f.Parallel({{"o", shape[0]}, {"channel", channels}},
             [&](const std::vector<Expr>& row) { convert_row(row, ratios(row[1]), row[1]); });
  return f.Finish();
}

}  // namespace codegen::ops
