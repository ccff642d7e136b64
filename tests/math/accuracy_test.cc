// Measures each float function's worst error on each target, against the C library's long double.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <optional>
#include <string>

#include "codegen/codegen/backend.h"
#include "codegen/codegen/build.h"
#include "codegen/ir/text.h"
#include "common/environment.h"
#include "common/targets.h"
#include "common/tensors.h"
#include "math/points.h"

namespace codegen {
namespace {

using Wide = long double;
constexpr double kWrong = std::numeric_limits<double>::infinity();

struct Subject {
  Op op;
  Wide (*reference)(Wide, Wide, Wide);
  bool exact = false;

  std::string Name() const { return (exact ? "exact_" : "") + std::string(InfoOf(op).name); }
  double Bound() const { return exact ? 0.5 : InfoOf(op).max_ulps; }
};

Wide FlooredRemainder(Wide a, Wide b) {
  const Wide rest = std::fmod(a, b);
  return std::copysign(rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest, b);
}

#define REFERENCE(value) \
  [](Wide a, [[maybe_unused]] Wide b, [[maybe_unused]] Wide c) { return value; }
const Subject kSubjects[] = {
    {Op::kDiv, REFERENCE(a / b)},
    {Op::kDiv, REFERENCE(a / b), true},
    {Op::kSqrt, REFERENCE(std::sqrt(a))},
    {Op::kSqrt, REFERENCE(std::sqrt(a)), true},
    {Op::kFma, REFERENCE(std::fma(a, b, c)), true},
    {Op::kFmod, REFERENCE(std::fmod(a, b))},
    {Op::kMod, REFERENCE(FlooredRemainder(a, b))},
    {Op::kRsqrt, REFERENCE(1 / std::sqrt(a))},
    {Op::kExp, REFERENCE(std::exp(a))},
    {Op::kExp2, REFERENCE(std::exp2(a))},
    {Op::kExpm1, REFERENCE(std::expm1(a))},
    {Op::kLog, REFERENCE(std::log(a))},
    {Op::kLog2, REFERENCE(std::log2(a))},
    {Op::kLog1p, REFERENCE(std::log1p(a))},
    {Op::kPow, REFERENCE(std::pow(a, b))},
    {Op::kSin, REFERENCE(std::sin(a))},
    {Op::kCos, REFERENCE(std::cos(a))},
    {Op::kTan, REFERENCE(std::tan(a))},
    {Op::kAsin, REFERENCE(std::asin(a))},
    {Op::kAcos, REFERENCE(std::acos(a))},
    {Op::kAtan, REFERENCE(std::atan(a))},
    {Op::kAtan2, REFERENCE(std::atan2(a, b))},
    {Op::kSinh, REFERENCE(std::sinh(a))},
    {Op::kCosh, REFERENCE(std::cosh(a))},
    {Op::kTanh, REFERENCE(std::tanh(a))},
    {Op::kAsinh, REFERENCE(std::asinh(a))},
    {Op::kAcosh, REFERENCE(std::acosh(a))},
    {Op::kAtanh, REFERENCE(std::atanh(a))},
    {Op::kErf, REFERENCE(std::erf(a))},
    {Op::kErfc, REFERENCE(std::erfc(a))},
};
#undef REFERENCE

// Infinity counts as the number after the largest, and a zero of the wrong sign is wrong.
template <typename T>
double UlpsBetween(T actual, Wide expected) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(actual) || std::isnan(expected)) {
    return std::isnan(actual) && std::isnan(expected) ? 0 : kWrong;
  }
  if (expected == 0 && std::signbit(actual) != std::signbit(expected)) return kWrong;
  const Wide overflow = std::ldexp(Wide{1}, Limits::max_exponent);
  const auto finite = [&](Wide value) { return std::fmin(std::fmax(value, -overflow), overflow); };
  const Wide size = std::fmin(std::fmax(std::fabs(expected), Limits::min()), Limits::max());
  const Wide ulp = std::ldexp(Wide{Limits::epsilon()}, std::ilogb(size));
  return static_cast<double>(std::fabs(finite(actual) - finite(expected)) / ulp);
}

// With `may_flush`, the least error over each way of taking denormals for zero.
template <typename T>
double ErrorAt(const Subject& subject, const std::array<T, 3>& point, T actual, bool may_flush) {
  const Wide least_normal = std::numeric_limits<T>::min();
  double least = kWrong;
  for (int flushed = 0; flushed < (may_flush ? 8 : 1) && least > 0.5; ++flushed) {
    std::array<Wide, 3> operands;
    bool repeats = false;
    for (int i = 0; i < 3; ++i) {
      const bool flushes = (flushed >> i & 1) != 0;
      repeats = repeats || (flushes && std::fpclassify(point[i]) != FP_SUBNORMAL);
      operands[i] = flushes ? std::copysign(T{0}, point[i]) : point[i];
    }
    if (repeats) continue;
    const Wide expected = subject.reference(operands[0], operands[1], operands[2]);
    const bool is_tiny = std::fabs(expected) < least_normal * (1 + 1e-6L) && expected != 0;
    if (may_flush && actual == 0 && is_tiny) return 0;
    least = std::fmin(least, UlpsBetween(actual, expected));
  }
  return least;
}

std::string SourceOfAll(DataType type) {
  std::string text;
  for (const Subject& subject : kSubjects) {
    const OpInfo& info = InfoOf(subject.op);
    text += fmt::format(
        "func measure_{0}(a: {1}[n], b: {1}[n], c: {1}[n], out y: {1}[n]) {{\n"
        "  parallel i in 0..n {{ y[i] = {2}({3}({4})) }}\n}}\n",
        subject.Name(), type.ToString(), subject.exact ? "exact" : "", info.name,
        std::string_view("a[i], b[i], c[i]").substr(0, 6 * info.operands - 2));
  }
  return text;
}

template <typename T>
void MeasureAll(const Target& target) {
  const Module module = Build(Parse(SourceOfAll(TypeOf<T>())), target);
  const bool may_flush = target.flushes_denormals && sizeof(T) == 4;
  const int64_t count = IsFullRun() ? 1 << 20 : 1 << 15;
  std::string table =
      fmt::format("{} on {}, {} points each\n{:12}{:>8}{:>7}  at\n", TypeOf<T>().ToString(),
                  target.spec.ToString(), count, "function", "ulp", "bound");
  for (const Subject& subject : kSubjects) {
    const auto [a, b, c] = MakePoints<T>(subject.op, count);
    const std::vector<T> y = ValuesOf<T>(module["measure_" + subject.Name()](
        {{"a", TensorOf(a)}, {"b", TensorOf(b)}, {"c", TensorOf(c)}})[0]);
    double worst = 0;
    size_t at = 0;
    for (size_t i = 0; i < y.size(); ++i) {
      const double error = ErrorAt<T>(subject, {a[i], b[i], c[i]}, y[i], may_flush);
      if (error > worst) worst = error, at = i;
    }
    const std::vector<T> point = {a[at], b[at], c[at]};
    const std::string place = fmt::format(
        "{}", fmt::join(point.begin(), point.begin() + InfoOf(subject.op).operands, ", "));
    table += fmt::format("{:12}{:8.2f}{:7}  {}\n", subject.Name(), worst, subject.Bound(), place);
    EXPECT_LE(worst, subject.Bound())
        << fmt::format("{}({}) gave {}", subject.Name(), place, y[at]);
  }
  fmt::print("{}", table);
}

// The usual targets, and the library's code for a processor without fma.
std::vector<std::string> MeasuredTargets() {
  std::vector<std::string> targets = TestTargets();
  if (!TestTargets("llvm").empty()) targets.emplace_back("llvm:fma=off");
  return targets;
}

using Accuracy = TargetTest;

TEST_P(Accuracy, F32) { MeasureAll<float>(ResolveTarget(GetParam())); }

TEST_P(Accuracy, F64) {
  const Target target = ResolveTarget(GetParam());
  if (target.HasType(kF64)) return MeasureAll<double>(target);
  EXPECT_THROW(Build(Parse(SourceOfAll(kF64)), target), UnsupportedError);
}

CODEGEN_INSTANTIATE_FOR_TARGETS(Accuracy, MeasuredTargets());

}  // namespace
}  // namespace codegen
