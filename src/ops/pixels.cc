#include "ops/pixels.h"

#include <algorithm>
#include <cmath>

#include "ops/arithmetic.h"

namespace codegen::ops {
namespace {

constexpr SurfaceOptions kPlain;

template <typename T>
Expr LookUp(const std::array<T, 4>& table, DataType type, const Expr& index) {
  Expr value = MakeConstant(type, table[3]);
  for (int i = 2; i >= 0; --i) {
    if (table[i] != table[3]) value = Select(Eq(index, i), MakeConstant(type, table[i]), value);
  }
  return value;
}

}  // namespace

void CheckOptions(const SurfaceOptions& options) {
  if (!std::ranges::is_permutation(options.order, kPlain.order)) {
    throw Error("a surface's channel order must have each of 0, 1, 2 and 3 once");
  }
  for (int i = 0; i < 4; ++i) {
    if (!std::isnormal(options.scale[i]) || !std::isfinite(options.mean[i])) {
      throw Error("a surface's mean must be finite, and its scale finite and not 0");
    }
  }
}

Expr ByteOfChannel(const SurfaceOptions& options, const Expr& channel) {
  return options.order == kPlain.order ? channel : LookUp(options.order, kIndex, channel);
}

Expr ChannelOfByte(const SurfaceOptions& options, const Expr& byte) {
  SurfaceOptions inverse;
  for (int channel = 0; channel < 4; ++channel) inverse.order[options.order[channel]] = channel;
  return ByteOfChannel(inverse, byte);
}

Expr Decode(const SurfaceOptions& options, const Expr& channel, const Expr& value) {
  const Expr centred =
      Exactly(Op::kSub, MakeCast(kF32, value), LookUp(options.mean, kF32, channel));
  return Exactly(Op::kMul, centred, LookUp(options.scale, kF32, channel));
}

Expr Encode(const SurfaceOptions& options, const Expr& channel, const Expr& value) {
  const DataType type = value.type() == kF64 ? kF64 : kF32;
  std::array<double, 4> inverse = {};
  for (int i = 0; i < 4; ++i) inverse[i] = 1.0 / options.scale[i];
  Expr byte = Exactly(Op::kMul, MakeCast(type, value), LookUp(inverse, type, channel));
  if (options.mean != kPlain.mean)
    byte = Exactly(Op::kAdd, byte, LookUp(options.mean, type, channel));
  return RoundToInteger(kU8, byte, options.rounding);
}

Expr MissingChannel(const Expr& channel) {
  return Select(Eq(channel, 3), MakeInt(kU8, 255), MakeInt(kU8, 0));
}

}  // namespace codegen::ops
