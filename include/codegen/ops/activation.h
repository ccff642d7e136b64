#pragma once

// Activation functions and their gradients. docs/ops.md gives the formulas.

#include <cstdint>
#include <string_view>

#include "codegen/ir/nodes.h"

namespace codegen::ops {

#define CODEGEN_ACTIVATIONS(X)   \
  X(kRelu, "relu")               \
  X(kElu, "elu")                 \
  X(kTanh, "tanh")               \
  X(kLogistic, "logistic")       \
  X(kExp, "exp")                 \
  X(kSqrt, "sqrt")               \
  X(kClipV2, "clip_v2")          \
  X(kClip, "clip")               \
  X(kSquare, "square")           \
  X(kAbs, "abs")                 \
  X(kLinear, "linear")           \
  X(kLog, "log")                 \
  X(kPow, "pow")                 \
  X(kSoftRelu, "soft_relu")      \
  X(kSwish, "swish")             \
  X(kMish, "mish")               \
  X(kGeluTanh, "gelu_tanh")      \
  X(kGeluErf, "gelu_erf")        \
  X(kHardsigmoid, "hardsigmoid") \
  X(kHardswish, "hardswish")     \
  X(kRound, "round")

enum class Activation : uint8_t {
#define CODEGEN_ACTIVATION_ENUMERATOR(id, name) id,
  CODEGEN_ACTIVATIONS(CODEGEN_ACTIVATION_ENUMERATOR)
#undef CODEGEN_ACTIVATION_ENUMERATOR
};

inline constexpr Activation kActivations[] = {
#define CODEGEN_ACTIVATION_VALUE(id, name) Activation::id,
    CODEGEN_ACTIVATIONS(CODEGEN_ACTIVATION_VALUE)
#undef CODEGEN_ACTIVATION_VALUE
};

std::string_view NameOf(Activation activation);

// The function itself, or its gradient, computed from its source x or from its result y.
enum class Direction : uint8_t { kForward, kBackwardFromX, kBackwardFromY };

// All but `round` have a gradient from x, and seven have one from y.
bool Exists(Activation activation, Direction direction);

// Formulas for a function of your own. The operands are all f32 or all f64. Nothing checks the
// parameters' domain, and a gradient that does not exist throws Error.
Expr Activate(Activation activation, const Expr& x, const Expr& alpha, const Expr& beta);
Expr GradientFromX(Activation activation, const Expr& x, const Expr& dy, const Expr& alpha,
                   const Expr& beta);
Expr GradientFromY(Activation activation, const Expr& y, const Expr& dy, const Expr& alpha,
                   const Expr& beta);

struct ActivationOptions {
  Direction direction = Direction::kForward;
  DataType type = kF32;
  // The result replaces x, or in a gradient dy.
  bool in_place = false;
};

// Over tensors of shape [n], one of
//   NAME(x, alpha, beta, out y)
//   NAME_backward(x, dy, alpha, beta, out dx)
//   NAME_backward_from_y(y, dy, alpha, beta, out dx)
// Throws Error for a gradient or a type that the activation lacks. A call throws for a parameter
// outside its domain.
LoweredFunc MakeActivation(Activation activation, const ActivationOptions& options = {});

}  // namespace codegen::ops
