#include "ops/activation_reference.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/float_bits.h"

namespace codegen::ops {
namespace {

constexpr double kRootOfTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kCubic = 0.044715;

double Sigma(double t) { return 1 / (1 + std::exp(-t)); }
double Softplus(double t) { return std::log1p(std::exp(t)); }
double GeluGate(double x) { return std::tanh(kRootOfTwoOverPi * x * (1 + kCubic * x * x)); }

double ThresholdOf(Activation activation, DataType type) {
  using enum Activation;
  if (type == kF16) return 0x1p-10;
  if (type == kBF16) return 0x1p-7;
  // Stricter than benchdnn's, which would pass a result computed in f32.
  if (type == kF64) return 1e-9;
  constexpr Activation kHarder[] = {kElu, kTanh, kGeluTanh, kSwish, kSoftRelu, kMish, kLog};
  return std::ranges::count(kHarder, activation) > 0 ? 4e-5 : 4e-6;
}

}  // namespace

double ActivationFormula::Forward(double x) const {
  using enum Activation;
  const double gate = std::clamp(alpha * x + beta, 0.0, 1.0);
  switch (activation) {
    case kRelu:
      return x > 0 ? x : alpha * x;
    case kElu:
      return x > 0 ? x : alpha * std::expm1(x);
    case kTanh:
      return std::tanh(x);
    case kLogistic:
      return Sigma(x);
    case kExp:
      return std::exp(x);
    case kSqrt:
      return std::sqrt(x);
    case kClipV2:
    case kClip:
      return std::isnan(x) ? alpha : std::clamp(x, alpha, beta);
    case kSquare:
      return x * x;
    case kAbs:
      return std::abs(x);
    case kLinear:
      return alpha * x + beta;
    case kLog:
      return std::log(x);
    case kPow:
      return alpha * std::pow(x, beta);
    case kSoftRelu:
      return Softplus(alpha * x) / alpha;
    case kSwish:
      return x * Sigma(alpha * x);
    case kMish:
      return x * std::tanh(Softplus(x));
    case kGeluTanh:
      return x * (1 + GeluGate(x)) / 2;
    case kGeluErf:
      return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2;
    case kHardsigmoid:
      return gate;
    case kHardswish:
      return x * gate;
    case kRound:
      return std::nearbyint(x);
  }
  return NAN;
}

double ActivationFormula::SlopeAtX(double x) const {
  using enum Activation;
  const double v = alpha * x + beta;
  const double s = Sigma(alpha * x);
  switch (activation) {
    case kElu:
      return x > 0 ? 1 : alpha * std::exp(x);
    case kRelu:
      return x > 0 ? 1 : alpha;
    case kClipV2:
      return alpha < x && x < beta ? 1 : 0;
    case kClip:
      return alpha < x && x <= beta ? 1 : 0;
    case kSquare:
      return 2 * x;
    case kAbs:
      return x == 0 ? 0 : std::copysign(1, x);
    case kLinear:
      return alpha;
    case kLog:
      return 1 / x;
    case kPow:
      return beta == 0 ? 0 : alpha * beta * std::pow(x, beta - 1);
    case kSoftRelu:
      return s;
    case kSwish:
      return s + alpha * x * s * (1 - s);
    case kMish: {
      const double t = std::tanh(Softplus(x));
      return t + x * Sigma(x) * (1 - t * t);
    }
    case kGeluTanh: {
      const double t = GeluGate(x);
      return (1 + t) * (1 + x * (1 - t) * kRootOfTwoOverPi * (1 + 3 * kCubic * x * x)) / 2;
    }
    case kGeluErf: {
      const double u = x / std::numbers::sqrt2;
      return (1 + std::erf(u) + 2 * std::numbers::inv_sqrtpi * u * std::exp(-u * u)) / 2;
    }
    case kHardsigmoid:
      return 0 < v && v < 1 ? alpha : 0;
    case kHardswish:
      return v <= 0 ? 0 : v >= 1 ? 1 : 2 * alpha * x + beta;
    default:
      return SlopeAtY(Forward(x));
  }
}

double ActivationFormula::SlopeAtY(double y) const {
  using enum Activation;
  switch (activation) {
    case kRelu:
      return y > 0 ? 1 : alpha;
    case kElu:
      return y > 0 ? 1 : y + alpha;
    case kTanh:
      return (1 - y) * (1 + y);
    case kLogistic:
      return y * (1 - y);
    case kExp:
      return y;
    case kSqrt:
      return 1 / (2 * y);
    case kClipV2:
      return alpha < y && y < beta ? 1 : 0;
    default:
      return NAN;
  }
}

bool ActivationFormula::Accepts(Direction direction, DataType type, double x, double expected,
                                double actual) const {
  using enum Activation;
  expected = RoundToType(expected, type);
  if (std::isnan(expected)) return std::isnan(actual);
  if (std::isinf(expected)) return actual == expected;
  const double threshold = ThresholdOf(activation, type);
  // Of benchdnn's zones of cancellation, we need only the parts where a slope crosses zero.
  const bool is_gelu = activation == kGeluTanh || activation == kGeluErf;
  const bool may_cross = is_gelu ? x > -1 : activation == kSwish && alpha * x > -2;
  const bool cancels = direction == Direction::kBackwardFromX && may_cross &&
                       std::abs(SlopeAtX(x)) <= std::min(0x1p-22 / threshold, 0.1);
  const bool is_absolute = cancels || std::abs(expected) <= 1e-5;
  return std::abs(actual - expected) <= threshold * (is_absolute ? 1 : std::abs(expected));
}

std::vector<double> ActivationFormula::Sources() const {
  std::vector<double> sources = {0, alpha, beta};
  const auto add = [&](double x) { sources.insert(sources.end(), {x, -x}); };
  for (int i = 1; i <= 10; ++i) {
    add(i);
    add(10 * i);
    add(i - 0.5);
    for (const double end : {22, 44, 88}) add(end + 0.009 * i);
  }
  for (int i = 1; i < 100; ++i) {
    add(0.0009 * i);
    add(0.009 * i);
  }
  return sources;
}

std::vector<ActivationFormula> FormulasOf(Activation activation, Direction direction) {
  using enum Activation;
  const Activation a = activation;
  switch (activation) {
    case kRelu:
    case kElu:
      if (direction == Direction::kBackwardFromY) return {{a, 0.25}, {a, 0}, {a, 2}};
      return {{a, 0.25}, {a, 0}, {a, -2}};
    case kClipV2:
    case kClip:
      return {{a, -2.5, 3}, {a, 0, 6}, {a, 1, 1}};
    case kLinear:
      return {{a, 0.5, -3}, {a, -2, 0.25}};
    case kPow:
      return {{a, 0.5, 2.5}, {a, -2, 3}, {a, 1, -1}, {a, 3, 0}, {a, 1, 0.5}, {a, 1, 1}};
    case kSoftRelu:
    case kSwish:
      return {{a, 0.5}, {a, 1}, {a, -1}, {a, 2}};
    case kHardsigmoid:
    case kHardswish:
      return {{a, 1.0F / 6, 0.5}, {a, -0.25, 0.5}};
    default:
      return {{a}};
  }
}

}  // namespace codegen::ops
