#include "codegen/ops/mode.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "codegen/ops/elementwise.h"
#include "common/environment.h"
#include "common/tensors.h"
#include "ops/sweep.h"
#include "support/float_bits.h"

namespace codegen::ops {
namespace {

constexpr size_t kModesInAKernel = 5;
constexpr const char* kOperandNames[] = {"a", "b", "c", "d"};
static_assert(std::size(kModes) == 45);

double ByFormula(Mode mode, const std::array<double, 4>& operands) {
  using enum Mode;
  const auto [a, b, c, d] = operands;
  switch (mode) {
    case kAbs:
      return std::abs(a);
    case kAcos:
      return std::acos(a);
    case kAsin:
      return std::asin(a);
    case kCeil:
      return std::ceil(a);
    case kCos:
      return std::cos(a);
    case kErf:
      return std::erf(a);
    case kErfc:
      return std::erfc(a);
    case kExp:
      return std::exp(a);
    case kExpm1:
      return std::expm1(a);
    case kFloor:
      return std::floor(a);
    case kLog:
      return std::log(a);
    case kLog1p:
      return std::log1p(a);
    case kSin:
      return std::sin(a);
    case kTanh:
      return std::tanh(a);
    case kNegate:
      return -a;
    case kRelu:
      return std::fmax(a, 0);
    case kSigmoid:
      return 1 / (1 + std::exp(-a));
    case kHSwish:
      return a * std::clamp(a + 3, 0.0, 6.0) / 6;
    case kAdd:
      return a + b;
    case kSub:
      return a - b;
    case kMul:
      return a * b;
    case kTrueDiv:
      return a / b;
    case kPow:
      return std::pow(a, b);
    case kAtan2:
      return std::atan2(a, b);
    case kMax:
      return std::fmax(a, b);
    case kMin:
      return std::fmin(a, b);
    case kMod:
      return std::fmod(a, b);
    case kFloorDiv:
      return std::floor(a / b);
    case kLogSumExp:
      return std::log(std::exp(a) + std::exp(b));
    case kLt:
      return a < b ? 1 : 0;
    case kLeq:
      return a <= b ? 1 : 0;
    case kEq:
      return a == b ? 1 : 0;
    case kAbsGrad:
      return a > 0 ? b : -b;
    case kSwitchGt0:
      return a > 0 ? b : 0;
    case kSigmoidGrad:
      return a * (1 - a) * b;
    case kTanhGrad:
      return (1 - a * a) * b;
    case kHSwishGrad:
      return a < -3 ? 0 : a > 3 ? b : (2 * a + 3) * b / 6;
    case kFuseAddRelu:
      return ByFormula(kRelu, {a + b});
    case kFuseAddSigmoid:
      return ByFormula(kSigmoid, {a + b});
    case kFuseAddTanh:
      return std::tanh(a + b);
    case kFuseAddHSwish:
      return ByFormula(kHSwish, {a + b});
    case kFuseMulAdd3:
      return a * b + c;
    case kFuseMulAdd4:
      return a * b + c * d;
    case kCondLeqMov:
      return ByFormula(kLeq, operands) * c;
    case kCondLtMov:
      return ByFormula(kLt, operands) * c;
  }
  return NAN;
}

struct ModeCase : Case {
  std::span<const ModeInfo> modes;
  DataType type;
  Format format;
};

std::vector<ModeCase> ModeCases() {
  std::vector<ModeCase> cases;
  for (size_t first = 0; first < std::size(kModes); first += kModesInAKernel) {
    const auto modes = std::span(kModes).subspan(first, kModesInAKernel);
    const auto add = [&](DataType type, Format format) {
      const std::string name = fmt::format("{}_{}_{}_to_{}", type.ToString(), NameOf(format),
                                           modes.front().name, modes.back().name);
      cases.push_back({{name}, modes, type, format});
    };
    add(kF32, Format::kImage);
    if (!IsFullRun()) continue;
    add(kF16, Format::kImage);
    add(kF32, Format::kNCHW);
  }
  return cases;
}

LoweredFunc KernelOf(const ModeCase& test) {
  Elementwise f("modes");
  std::vector<Expr> inputs;
  for (const ModeInfo& info : test.modes) {
    while (std::ssize(inputs) < info.operands) {
      inputs.push_back(
          f.Input(kOperandNames[inputs.size()], test.type, {1, "channels", 1, "n"}, test.format));
    }
    f.Output(fmt::format("y_{}", info.name), test.type,
             Apply(info.mode, {inputs.begin(), inputs.begin() + info.operands}), test.format);
  }
  return f.Finish();
}

// Four channels leave no padding, so in either format one position serves all the tensors.
void ExpectFormulas(const ModeCase& test, const LoweredFunc& func, const Module& module) {
  constexpr double kValues[] = {0,  0.25, -0.75, 1,        -1,        2.5, 3,
                                -3, -7.5, 11,    INFINITY, -INFINITY, NAN, 0.625};
  constexpr int64_t kCount = std::size(kValues);
  Arguments arguments = MakeArguments(func, {{"channels", 4}, {"n", kCount * kCount * kCount / 4}});
  const auto operands_at = [&](int64_t i) {
    return std::array{kValues[i % kCount], kValues[i / kCount % kCount],
                      kValues[i / kCount / kCount], kValues[i % (kCount - 1)]};
  };
  for (int k = 0; k < 4 && arguments.contains(kOperandNames[k]); ++k) {
    const Tensor& input = TensorNamed(arguments, kOperandNames[k]);
    for (int64_t i = 0; i < input.size(); ++i) SetNumber(input, i, operands_at(i)[k]);
  }
  const std::vector<Tensor> outputs = module["modes"](arguments);
  const double tolerance = test.type == kF16 ? 0x1p-10 : 4e-6;
  for (size_t m = 0; m < outputs.size(); ++m) {
    const std::vector<double> actual = FloatsOf(outputs[m]);
    for (int64_t i = 0; i < std::ssize(actual); ++i) {
      const double expected = RoundToType(ByFormula(test.modes[m].mode, operands_at(i)), test.type);
      const bool is_close = std::isfinite(expected)
                                ? std::abs(actual[i] - expected) <= tolerance * std::abs(expected)
                            : std::isnan(expected) ? std::isnan(actual[i])
                                                   : actual[i] == expected;
      if (is_close) continue;
      ADD_FAILURE() << test.modes[m].name << " of " << testing::PrintToString(operands_at(i))
                    << " on " << module.target() << " is " << actual[i] << ", not " << expected;
      break;
    }
  }
}

using ModeTest = testing::TestWithParam<ModeCase>;

TEST_P(ModeTest, AgreesWithTheInterpreterAndItsFormula) {
  const ModeCase& test = GetParam();
  // An image has four lanes a texel, of which these leave one as padding.
  const int64_t channels = test.format == Format::kImage ? 3 : 1;
  const Sweep sweep{.func = KernelOf(test),
                    .sizes = [&](int64_t n) { return Sizes{{"channels", channels}, {"n", n}}; },
                    .large = {{"channels", IsFullRun() ? 30 : 3}, {"n", 1021}},
                    .edges = {1, -0.5, -3, 88.8}};
  const std::vector<Module> modules = BuildFor(test, sweep.func);
  ExpectSweepMatches(sweep, modules);
  for (const Module& module : modules) ExpectFormulas(test, sweep.func, module);
}

INSTANTIATE_TEST_SUITE_P(, ModeTest, InTurns(ModeCases()), testing::PrintToStringParamName());

}  // namespace
}  // namespace codegen::ops
