// Each formula is arranged so that nothing overflows or cancels where the result itself does not.

#include <fmt/core.h>

#include <numbers>

#include "codegen/ops/activation.h"
#include "ops/arithmetic.h"

namespace codegen::ops {
namespace {

// gelu_tanh(x) = x * logistic(x * (kGeluLinear + kGeluCubic * x * x)).
constexpr double kGeluLinear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kGeluCubic = kGeluLinear * 0.044715;
// Beyond this, mish(x) is x and its slope 1 even in f64, and exp(4 * x) still fits in f32.
constexpr double kMishLimit = 21;
// Beyond this the slope of a gelu is 0 or 1.
constexpr double kGeluLimit = 40;

// logistic(t) and its derivative, each to full relative precision.
struct LogisticPair {
  explicit LogisticPair(const Expr& t) {
    const Expr tail = Exp(-Abs(t));
    const Expr large = 1 / (1 + tail);
    const Expr small = tail * large;
    value = Select(t < 0, small, large);
    slope = small * large;
  }

  Expr value;
  Expr slope;
};

Expr NormalDistribution(const Expr& x) {
  return 0.5 * MakeOp(Op::kErfc, {x * (-1 / std::numbers::sqrt2)});
}

// exp(x), and (1 + exp(x))^2 - 1, from which tanh(log1p(exp(x))) is n / (n + 2).
struct MishTerms {
  explicit MishTerms(const Expr& x)
      : limited(Select(x > kMishLimit, Like(x, kMishLimit), x)), e(Exp(limited)), n(e * (e + 2)) {}

  Expr limited;
  Expr e;
  Expr n;
};

Expr MishSlope(const Expr& x) {
  const MishTerms terms(x);
  const Expr inverse = 1 / (terms.n + 2);
  return (terms.n + 4 * (terms.e * (terms.e + 1) * inverse) * terms.limited) * inverse;
}

Expr GeluTanhSlope(const Expr& source) {
  const Expr x = Clamp(source, -kGeluLimit, kGeluLimit);
  const Expr square = x * x;
  const LogisticPair gate(x * (kGeluLinear + kGeluCubic * square));
  return gate.value + gate.slope * x * (kGeluLinear + 3 * kGeluCubic * square);
}

Expr GeluErfSlope(const Expr& source) {
  const Expr x = Clamp(source, -kGeluLimit, kGeluLimit);
  return NormalDistribution(x) +
         x * (std::numbers::inv_sqrtpi / std::numbers::sqrt2) * Exp(-0.5 * x * x);
}

void ExpectExists(Activation activation, Direction direction) {
  if (Exists(activation, direction)) return;
  throw Error(Exists(activation, Direction::kBackwardFromX)
                  ? fmt::format("{} has no gradient from its result y; compute it from x",
                                NameOf(activation))
                  : fmt::format("{} has no gradient", NameOf(activation)));
}

}  // namespace

Expr Activate(Activation activation, const Expr& x, const Expr& alpha, const Expr& beta) {
  switch (activation) {
    case Activation::kRelu:
      return Select(x > 0, x, alpha * x);
    case Activation::kElu:
      return Select(x > 0, x, alpha * MakeOp(Op::kExpm1, {x}));
    case Activation::kTanh:
      return MakeOp(Op::kTanh, {x});
    case Activation::kLogistic:
      return Logistic(x);
    case Activation::kExp:
      return Exp(x);
    case Activation::kSqrt:
      return MakeOp(Op::kSqrt, {x});
    case Activation::kClipV2:
    case Activation::kClip:
      return Select(x > alpha, Select(x > beta, beta, x), alpha);
    case Activation::kSquare:
      return x * x;
    case Activation::kAbs:
      return Abs(x);
    case Activation::kLinear:
      return alpha * x + beta;
    case Activation::kLog:
      return MakeOp(Op::kLog, {x});
    case Activation::kPow:
      return alpha * MakeOp(Op::kPow, {x, beta});
    case Activation::kSoftRelu: {
      const Expr t = alpha * x;
      return OrZero(t > 0, x) + MakeOp(Op::kLog1p, {Exp(-Abs(t))}) * (1 / alpha);
    }
    case Activation::kSwish:
      return x / (1 + Exp(-alpha * x));
    case Activation::kMish: {
      const Expr n = MishTerms(x).n;
      return x * (n / (n + 2));
    }
    case Activation::kGeluTanh:
      return x / (1 + Exp(x * (-kGeluLinear - kGeluCubic * (x * x))));
    case Activation::kGeluErf:
      return x * NormalDistribution(x);
    case Activation::kHardsigmoid:
      return Clamp(alpha * x + beta, 0, 1);
    case Activation::kHardswish:
      return x * Clamp(alpha * x + beta, 0, 1);
    case Activation::kRound:
      return MakeOp(Op::kRound, {x});
  }
  throw Error("unknown activation");
}

Expr GradientFromX(Activation activation, const Expr& x, const Expr& dy, const Expr& alpha,
                   const Expr& beta) {
  ExpectExists(activation, Direction::kBackwardFromX);
  switch (activation) {
    case Activation::kRelu:
      return Select(x > 0, dy, alpha * dy);
    case Activation::kElu:
      return Select(x > 0, dy, dy * alpha * Exp(x));
    case Activation::kTanh:
      return dy * (4 * LogisticPair(2 * x).slope);
    case Activation::kLogistic:
      return dy * LogisticPair(x).slope;
    case Activation::kExp:
      return dy * Exp(x);
    case Activation::kSqrt:
      return dy / (2 * MakeOp(Op::kSqrt, {x}));
    case Activation::kClipV2:
      return OrZero((x > alpha) & (x < beta), dy);
    case Activation::kClip:
      return OrZero((x > alpha) & (x <= beta), dy);
    case Activation::kSquare:
      return dy * (2 * x);
    case Activation::kAbs:
      return Select(x > 0, dy, OrZero(x < 0, -dy));
    case Activation::kLinear:
      return alpha * dy;
    case Activation::kLog:
      return dy / x;
    case Activation::kPow:
      return OrZero(Ne(beta, 0), dy * (alpha * beta * MakeOp(Op::kPow, {x, beta - 1})));
    case Activation::kSoftRelu:
      return dy / (1 + Exp(-alpha * x));
    case Activation::kSwish: {
      const Expr t = alpha * x;
      const LogisticPair gate(t);
      return dy * (gate.value + t * gate.slope);
    }
    case Activation::kMish:
      return dy * MishSlope(x);
    case Activation::kGeluTanh:
      return dy * GeluTanhSlope(x);
    case Activation::kGeluErf:
      return dy * GeluErfSlope(x);
    case Activation::kHardsigmoid: {
      const Expr v = alpha * x + beta;
      return OrZero((v > 0) & (v < 1), alpha * dy);
    }
    default: {
      const Expr v = alpha * x + beta;
      return Select(v <= 0, Like(x, 0), Select(v >= 1, dy, dy * (2 * alpha * x + beta)));
    }
  }
}

Expr GradientFromY(Activation activation, const Expr& y, const Expr& dy, const Expr& alpha,
                   const Expr& beta) {
  ExpectExists(activation, Direction::kBackwardFromY);
  switch (activation) {
    case Activation::kElu:
      return Select(y > 0, dy, dy * (y + alpha));
    case Activation::kTanh:
      return dy * ((1 - y) * (1 + y));
    case Activation::kLogistic:
      return dy * (y * (1 - y));
    case Activation::kExp:
      return dy * y;
    case Activation::kSqrt:
      return dy / (2 * y);
    default:
      // For relu and clip_v2, y falls on the same side of each bend as x.
      return GradientFromX(activation, y, dy, alpha, beta);
  }
}

}  // namespace codegen::ops
