#include "codegen/ops/activation.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "common/environment.h"
#include "common/tensors.h"
#include "ops/activation_reference.h"
#include "ops/sweep.h"
#include "support/float_bits.h"
#ifdef CODEGEN_HAS_ONEDNN
#include "onednn.h"
#endif

namespace codegen::ops {
namespace {

struct ActivationCase : Case {
  Activation activation;
  ActivationOptions options;
};

// A quick run has each function once, mostly in f32.
std::vector<ActivationCase> ActivationCases() {
  using enum Activation;
  using enum Direction;
  std::vector<ActivationCase> cases;
  const auto add = [&](Activation activation, const ActivationOptions& options) {
    constexpr const char* kDirections[] = {"", "_backward", "_backward_from_y"};
    const std::string name = fmt::format("{}_{}{}{}", options.type.ToString(), NameOf(activation),
                                         kDirections[static_cast<int>(options.direction)],
                                         options.in_place ? "_in_place" : "");
    cases.push_back({{name}, activation, options});
  };
  for (const Direction direction : {kForward, kBackwardFromX, kBackwardFromY}) {
    for (const Activation activation : kActivations) {
      if (!Exists(activation, direction)) continue;
      add(activation, {direction, kF32});
      for (const DataType type : {kF16, kBF16, kF64}) {
        if (IsFullRun() && activation != kRound) add(activation, {direction, type});
      }
    }
  }
  add(kGeluErf, {kBackwardFromX, kF16, true});
  add(kMish, {kForward, kBF16, true});
  add(kTanh, {kBackwardFromY, kF64, true});
  add(kRelu, {kForward, kI8, true});
  add(kElu, {kForward, kF32, true});
  for (const DataType type : {kI32, kI8, kU8}) {
    for (const Activation activation : {kRelu, kLinear, kClip}) {
      if (IsFullRun() || (type == kU8 && activation == kLinear)) add(activation, {kForward, type});
    }
  }
  return cases;
}

// One call's inputs, each rounded to the case's type.
struct Trial {
  Trial(const ActivationCase& test, const ActivationFormula& parameters)
      : options(test.options), formula(parameters) {
    const bool is_from_y = options.direction == Direction::kBackwardFromY;
    for (const double source : formula.Sources()) {
      const double x = RoundToType(source, options.type);
      const double incoming = 1 + static_cast<double>(sources.size() % 7) / 8;
      sources.push_back(x);
      points.push_back(is_from_y ? RoundToType(formula.Forward(x), options.type) : x);
      dy.push_back(sources.size() % 3 == 0 ? -incoming : incoming);
    }
  }

  std::vector<double> Run(const Module& module) const {
    const Function function = module[module.function_names()[0]];
    Arguments arguments = {{function.parameters()[0].name, FloatTensor(options.type, points)},
                           {"alpha", formula.alpha},
                           {"beta", formula.beta}};
    if (options.direction != Direction::kForward)
      arguments.emplace("dy", FloatTensor(options.type, dy));
    return FloatsOf(function(arguments)[0]);
  }

  double Expected(size_t i) const {
    if (options.direction == Direction::kForward) return formula.Forward(points[i]);
    const bool is_from_y = options.direction == Direction::kBackwardFromY;
    return dy[i] * (is_from_y ? formula.SlopeAtY(points[i]) : formula.SlopeAtX(points[i]));
  }

  ActivationOptions options;
  ActivationFormula formula;
  std::vector<double> sources;
  // The sources, or for a gradient from y their results.
  std::vector<double> points;
  std::vector<double> dy;
};

void ExpectWithinThreshold(const Trial& trial, const std::vector<double>& actual) {
  for (size_t i = 0; i < actual.size(); ++i) {
    ASSERT_TRUE(trial.formula.Accepts(trial.options.direction, trial.options.type, trial.sources[i],
                                      trial.Expected(i), actual[i]))
        << fmt::format("at {} the result is {}, not {}", trial.points[i], actual[i],
                       trial.Expected(i));
  }
}

// Compares at the points that have an opinion, which must be at least a third.
void ExpectClose(const Trial& trial, const std::vector<double>& actual,
                 const std::vector<double>& opinions, const char* source) {
  size_t compared = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (!std::isfinite(opinions[i]) || !std::isfinite(RoundToType(trial.Expected(i), kF32)))
      continue;
    ++compared;
    ASSERT_NEAR(actual[i], opinions[i], 1e-5 + 4e-5 * std::abs(opinions[i]))
        << "by " << source << " at " << trial.sources[i];
  }
  EXPECT_GT(3 * compared, actual.size()) << source;
}

// From the library's own forward function in f64. NaN at a bend, where the two sides disagree.
std::vector<double> FiniteDifferences(const Trial& trial) {
  constexpr double kStep = 0x1p-24;
  std::vector<double> around;
  for (const double x : trial.sources) around.insert(around.end(), {x - kStep, x, x + kStep});
  const ActivationFormula& formula = trial.formula;
  const std::vector<double> y = FloatsOf(
      Interpret(MakeActivation(formula.activation, {.type = kF64}),
                {{"x", TensorOf(around)}, {"alpha", formula.alpha}, {"beta", formula.beta}})[0]);
  std::vector<double> gradients;
  for (size_t i = 0; i < trial.sources.size(); ++i) {
    const double left = (y[3 * i + 1] - y[3 * i]) / kStep;
    const double right = (y[3 * i + 2] - y[3 * i + 1]) / kStep;
    const bool is_smooth = std::abs(left - right) <= 1e-3 * (1 + std::abs(left));
    gradients.push_back(is_smooth ? trial.dy[i] * (left + right) / 2 : NAN);
  }
  return gradients;
}

#ifdef CODEGEN_HAS_ONEDNN
// Empty where oneDNN 2 cannot take the parameters.
std::vector<double> OpinionOfOneDnn(const Trial& trial) {
  const Direction direction = trial.options.direction;
  const auto run = [](const bench::OneDnnActivation& call, const Tensor& point, const Tensor& dy) {
    Tensor result = Tensor::Empty(kF32, point.shape());
    call.Bind(point, dy, result)();
    return result;
  };
  const bench::OneDnnActivation call = {trial.formula.activation, direction,
                                        static_cast<float>(trial.formula.alpha),
                                        static_cast<float>(trial.formula.beta)};
  const Tensor point = FloatTensor(kF32, trial.points);
  const Tensor dy = FloatTensor(kF32, trial.dy);
  bench::SetOneDnnThreads(1);
  if (call.Exists()) return FloatsOf(run(call, point, dy));
  if (call.activation != Activation::kHardsigmoid) return {};
  const Tensor line =
      run({Activation::kLinear, Direction::kForward, call.alpha, call.beta}, point, {});
  const Tensor clipped = run({Activation::kClipV2, direction, 0, 1}, line, dy);
  if (direction == Direction::kForward) return FloatsOf(clipped);
  return FloatsOf(run({Activation::kLinear, direction, call.alpha, call.beta}, point, clipped));
}
#else
std::vector<double> OpinionOfOneDnn(const Trial&) { return {}; }
#endif

Tensor IntegerResult(const ActivationFormula& formula, const Tensor& x) {
  Tensor y = Tensor::Empty(x.type(), x.shape());
  for (int64_t i = 0; i < x.size(); ++i) {
    const double real = RoundToType(formula.Forward(RoundToType(NumberAt(x, i), kF32)), kF32);
    SetNumber(y, i, Saturate(std::nearbyint(real), x.type()));
  }
  return y;
}

using ActivationTest = testing::TestWithParam<ActivationCase>;

TEST_P(ActivationTest, AgreesWithEveryReference) {
  const ActivationCase& test = GetParam();
  const auto [direction, type, in_place] = test.options;
  const std::vector<ActivationFormula> formulas = FormulasOf(test.activation, direction);
  Sweep sweep{.func = MakeActivation(test.activation, test.options),
              .large = {{"n", IsFullRun() ? 200003 : 5003}},
              .edges = {-2.5, 3, 88.8, -104}};
  sweep.adjust = [&](Arguments& arguments) {
    arguments.at("alpha") = formulas[0].alpha;
    arguments.at("beta") = formulas[0].beta;
  };
  if (!type.is_float()) {
    sweep.reference = [&](const Arguments& arguments) {
      return IntegerResult(formulas[0], TensorNamed(arguments, "x"));
    };
  }
  const std::vector<Module> modules = BuildFor(test, sweep.func);
  ExpectSweepMatches(sweep, modules);
  if (!type.is_float()) return;

  for (const ActivationFormula& formula : formulas) {
    const Trial trial(test, formula);
    const bool is_wide = type.bits >= 32;
    const std::vector<double> by_onednn =
        type == kF32 ? OpinionOfOneDnn(trial) : std::vector<double>();
    const std::vector<double> by_differences = is_wide && direction != Direction::kForward
                                                   ? FiniteDifferences(trial)
                                                   : std::vector<double>();
    for (const Module& module : modules) {
      SCOPED_TRACE(
          fmt::format("{}, alpha {}, beta {}", module.target(), formula.alpha, formula.beta));
      const std::vector<double> actual = trial.Run(module);
      ExpectWithinThreshold(trial, actual);
      if (!by_onednn.empty()) ExpectClose(trial, actual, by_onednn, "oneDNN");
      if (!by_differences.empty()) ExpectClose(trial, actual, by_differences, "finite differences");
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, ActivationTest, InTurns(ActivationCases()),
                         testing::PrintToStringParamName());

TEST(ActivationEdgeTest, BothClipsTurnNanIntoAlpha) {
  for (const Activation clip : {Activation::kClip, Activation::kClipV2}) {
    const Arguments arguments = {{"x", TensorOf<float>({NAN})}, {"alpha", -2}, {"beta", 3}};
    EXPECT_THAT(FloatsOf(Interpret(MakeActivation(clip), arguments)[0]), testing::ElementsAre(-2));
  }
}

TEST(ActivationEdgeTest, OneDnnIsThereToGiveItsOpinion) {
#ifndef CODEGEN_HAS_ONEDNN
  GTEST_SKIP() << "oneDNN 2 (libdnnl-dev) is missing, so the activations had no second opinion";
#endif
  for (const ActivationCase& test : ActivationCases()) {
    if (test.options.type != kF32) continue;
    const auto has_opinion = [&](const ActivationFormula& formula) {
      return !OpinionOfOneDnn(Trial(test, formula)).empty();
    };
    EXPECT_TRUE(
        std::ranges::any_of(FormulasOf(test.activation, test.options.direction), has_opinion))
        << test.name;
  }
}

}  // namespace
}  // namespace codegen::ops
