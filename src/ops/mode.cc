#include "codegen/ops/mode.h"

#include <fmt/core.h>

#include <algorithm>

#include "ops/arithmetic.h"

namespace codegen::ops {
namespace {

Expr Relu(const Expr& x) { return OrZero(x > 0, x); }
Expr HardSwish(const Expr& x) { return x * (Clamp(x + 3, 0, 6) * (1.0 / 6)); }

// Equal operands, which may both be infinite, differ by 0.
Expr LogSumExp(const Expr& a, const Expr& b) {
  return Max(a, b) + MakeOp(Op::kLog1p, {Exp(OrZero(Ne(a, b), -Abs(a - b)))});
}

Expr Formula(Mode mode, const std::vector<Expr>& operands) {
  const Expr& a = operands[0];
  const Expr& b = operands[std::min<size_t>(1, operands.size() - 1)];
  const auto flag = [&](const Expr& condition) { return OrZero(condition, Like(a, 1)); };
  switch (mode) {
    case Mode::kNegate:
      return -a;
    case Mode::kRelu:
      return Relu(a);
    case Mode::kSigmoid:
      return Logistic(a);
    case Mode::kHSwish:
      return HardSwish(a);
    case Mode::kTrueDiv:
      return a / b;
    case Mode::kMax:
      return MakeOp(Op::kFmax, operands);
    case Mode::kMin:
      return MakeOp(Op::kFmin, operands);
    case Mode::kMod:
      return MakeOp(Op::kFmod, operands);
    // A quotient that is an ulp short of a whole number would be off by one.
    case Mode::kFloorDiv:
      return MakeOp(Op::kFloor, {Exactly(Op::kDiv, a, b)});
    case Mode::kLogSumExp:
      return LogSumExp(a, b);
    case Mode::kLt:
      return flag(a < b);
    case Mode::kLeq:
      return flag(a <= b);
    case Mode::kEq:
      return flag(Eq(a, b));
    case Mode::kAbsGrad:
      return Select(a > 0, b, -b);
    case Mode::kSwitchGt0:
      return OrZero(a > 0, b);
    case Mode::kSigmoidGrad:
      return a * (1 - a) * b;
    case Mode::kTanhGrad:
      return (1 - a) * (1 + a) * b;
    case Mode::kHSwishGrad:
      return Select(a < -3, Like(a, 0), Select(a > 3, b, (2 * a + 3) * (1.0 / 6) * b));
    case Mode::kFuseAddRelu:
      return Relu(a + b);
    case Mode::kFuseAddSigmoid:
      return Logistic(a + b);
    case Mode::kFuseAddTanh:
      return MakeOp(Op::kTanh, {a + b});
    case Mode::kFuseAddHSwish:
      return HardSwish(a + b);
    case Mode::kFuseMulAdd3:
      return a * b + operands[2];
    case Mode::kFuseMulAdd4:
      return a * b + operands[2] * operands[3];
    case Mode::kCondLeqMov:
      return flag(a <= b) * operands[2];
    case Mode::kCondLtMov:
      return flag(a < b) * operands[2];
    default:
      // The rest are the IR's operations of the same name.
      return MakeOp(OpFromName(InfoOf(mode).name).value(), operands);
  }
}

}  // namespace

Expr Apply(Mode mode, std::vector<Expr> operands) {
  const ModeInfo& info = InfoOf(mode);
  if (std::ssize(operands) != info.operands) {
    throw Error(fmt::format("the mode {} takes {} operands, not {}", info.name, info.operands,
                            operands.size()));
  }
  DataType type = kF32;
  for (const Expr& operand : operands) {
    if (!operand) throw Error(fmt::format("an operand of the mode {} is null", info.name));
    if (operand.type().element() == kF64) type = kF64;
  }
  for (Expr& operand : operands) operand = MakeCast(type, operand);
  return Formula(mode, operands);
}

}  // namespace codegen::ops
