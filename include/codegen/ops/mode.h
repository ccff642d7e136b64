#pragma once

// The operators of a fused elementwise kernel. docs/ops.md gives their formulas.

#include <cstdint>
#include <string_view>
#include <vector>

#include "codegen/ir/nodes.h"

namespace codegen::ops {

// X(enumerator, name, operands)
#define CODEGEN_ELEMENTWISE_MODES(X)        \
  X(kAbs, "abs", 1)                         \
  X(kAcos, "acos", 1)                       \
  X(kAsin, "asin", 1)                       \
  X(kCeil, "ceil", 1)                       \
  X(kCos, "cos", 1)                         \
  X(kErf, "erf", 1)                         \
  X(kErfc, "erfc", 1)                       \
  X(kExp, "exp", 1)                         \
  X(kExpm1, "expm1", 1)                     \
  X(kFloor, "floor", 1)                     \
  X(kLog, "log", 1)                         \
  X(kLog1p, "log1p", 1)                     \
  X(kSin, "sin", 1)                         \
  X(kTanh, "tanh", 1)                       \
  X(kNegate, "negate", 1)                   \
  X(kRelu, "relu", 1)                       \
  X(kSigmoid, "sigmoid", 1)                 \
  X(kHSwish, "h_swish", 1)                  \
  X(kAdd, "add", 2)                         \
  X(kSub, "sub", 2)                         \
  X(kMul, "mul", 2)                         \
  X(kTrueDiv, "true_div", 2)                \
  X(kPow, "pow", 2)                         \
  X(kAtan2, "atan2", 2)                     \
  X(kMax, "max", 2)                         \
  X(kMin, "min", 2)                         \
  X(kMod, "mod", 2)                         \
  X(kFloorDiv, "floor_div", 2)              \
  X(kLogSumExp, "log_sum_exp", 2)           \
  X(kLt, "lt", 2)                           \
  X(kLeq, "leq", 2)                         \
  X(kEq, "eq", 2)                           \
  X(kAbsGrad, "abs_grad", 2)                \
  X(kSwitchGt0, "switch_gt0", 2)            \
  X(kSigmoidGrad, "sigmoid_grad", 2)        \
  X(kTanhGrad, "tanh_grad", 2)              \
  X(kHSwishGrad, "h_swish_grad", 2)         \
  X(kFuseAddRelu, "fuse_add_relu", 2)       \
  X(kFuseAddSigmoid, "fuse_add_sigmoid", 2) \
  X(kFuseAddTanh, "fuse_add_tanh", 2)       \
  X(kFuseAddHSwish, "fuse_add_h_swish", 2)  \
  X(kFuseMulAdd3, "fuse_mul_add3", 3)       \
  X(kFuseMulAdd4, "fuse_mul_add4", 4)       \
  X(kCondLeqMov, "cond_leq_mov", 3)         \
  X(kCondLtMov, "cond_lt_mov", 3)

enum class Mode : uint8_t {
#define CODEGEN_MODE_ENUMERATOR(id, name, operands) id,
  CODEGEN_ELEMENTWISE_MODES(CODEGEN_MODE_ENUMERATOR)
#undef CODEGEN_MODE_ENUMERATOR
};

struct ModeInfo {
  Mode mode;
  std::string_view name;
  int operands;
};

inline constexpr ModeInfo kModes[] = {
#define CODEGEN_MODE_INFO(id, name, operands) {Mode::id, name, operands},
    CODEGEN_ELEMENTWISE_MODES(CODEGEN_MODE_INFO)
#undef CODEGEN_MODE_INFO
};

constexpr const ModeInfo& InfoOf(Mode mode) { return kModes[static_cast<int>(mode)]; }

// Computes in f64 if an operand is one, and else in f32. Throws Error for a wrong operand count.
Expr Apply(Mode mode, std::vector<Expr> operands);

}  // namespace codegen::ops
