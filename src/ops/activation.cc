#include "codegen/ops/activation.h"

#include <fmt/core.h>

#include "codegen/ir/builder.h"
#include "codegen/ops/conversion.h"
#include "ops/arithmetic.h"

namespace codegen::ops {
namespace {

void CheckType(Activation activation, const ActivationOptions& options) {
  const DataType type = options.type;
  const auto refuse = [&](std::string_view reason) {
    throw Error(
        fmt::format("{} does not take {}: {}", NameOf(activation), type.ToString(), reason));
  };
  if (activation == Activation::kRound && type != kF32) refuse("it is for f32 only");
  if (type.is_float()) return;
  if (type != kI32 && type != kI8 && type != kU8) refuse("the integer types are i32, i8 and u8");
  if (options.direction != Direction::kForward) refuse("integers have no gradient");
  if (activation != Activation::kRelu && activation != Activation::kLinear &&
      activation != Activation::kClip) {
    refuse("only relu, linear and clip are for integers");
  }
}

// Null if any parameters will do.
Expr DomainOf(Activation activation, Direction direction, const Expr& alpha, const Expr& beta) {
  if (activation == Activation::kClip || activation == Activation::kClipV2) return alpha <= beta;
  if (activation == Activation::kSoftRelu) return Ne(alpha, 0);
  const bool has_slope = activation == Activation::kRelu || activation == Activation::kElu;
  return has_slope && direction == Direction::kBackwardFromY ? alpha >= 0 : Expr();
}

Expr ForwardAs(DataType type, Activation activation, const Expr& x, const Expr& alpha,
               const Expr& beta) {
  if (type.is_float()) return MakeCast(type, Activate(activation, x, alpha, beta));
  // A fused multiply-add could land on the other side of a tie.
  const Expr y = activation == Activation::kLinear
                     ? Exactly(Op::kAdd, Exactly(Op::kMul, alpha, x), beta)
                     : Activate(activation, x, alpha, beta);
  return RoundToInteger(type, y, Rounding::kNearestEven);
}

}  // namespace

std::string_view NameOf(Activation activation) {
  constexpr std::string_view kNames[] = {
#define CODEGEN_ACTIVATION_NAME(id, name) name,
      CODEGEN_ACTIVATIONS(CODEGEN_ACTIVATION_NAME)
#undef CODEGEN_ACTIVATION_NAME
  };
  return kNames[static_cast<int>(activation)];
}

bool Exists(Activation activation, Direction direction) {
  if (direction == Direction::kBackwardFromY) return activation <= Activation::kClipV2;
  return direction == Direction::kForward || activation != Activation::kRound;
}

LoweredFunc MakeActivation(Activation activation, const ActivationOptions& options) {
  CheckType(activation, options);
  const auto [direction, type, in_place] = options;
  const bool is_forward = direction == Direction::kForward;
  const bool is_from_y = direction == Direction::kBackwardFromY;
  const DataType real = type == kF64 ? kF64 : kF32;

  FunctionBuilder f(fmt::format("{}{}{}", NameOf(activation), is_forward ? "" : "_backward",
                                is_from_y ? "_from_y" : ""));
  const Var n = f.Symbol("n");
  const auto declare = [&](const char* name, bool is_replaced) {
    return f.BufferParam({name, options.type, {n}}, is_replaced ? Access::kInOut : Access::kIn);
  };
  const BufferRef point = declare(is_from_y ? "y" : "x", in_place && is_forward);
  const BufferRef source = is_forward ? point : declare("dy", in_place);
  const Var alpha = f.ScalarParam("alpha", real);
  const Var beta = f.ScalarParam("beta", real);
  const BufferRef result = in_place ? source : f.Output(is_forward ? "y" : "dx", type, {n});
  if (const Expr domain = DomainOf(activation, direction, alpha, beta)) f.Require(domain);

  f.Parallel("i", n, [&](const Expr& i) {
    const Expr value = f.Let("value", MakeCast(real, point(i)));
    if (is_forward) {
      result(i) = ForwardAs(options.type, activation, value, alpha, beta);
      return;
    }
    const Expr dy = f.Let("incoming", MakeCast(real, source(i)));
    const auto gradient = is_from_y ? GradientFromY : GradientFromX;
    result(i) = MakeCast(options.type, gradient(activation, value, dy, alpha, beta));
  });
  return f.Finish();
}

}  // namespace codegen::ops
