#include "ops/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <map>

#include "codegen/codegen/backend.h"
#include "codegen/codegen/build.h"
#include "codegen/runtime/device.h"
#include "common/environment.h"
#include "common/targets.h"
#include "support/float_bits.h"

namespace codegen::ops {
namespace {

constexpr int64_t kLongestShortLength = 33;

std::vector<uint64_t> EdgeBits(DataType type, const std::vector<double>& more) {
  const uint64_t sign = uint64_t{1} << (type.bits - 1);
  if (!type.is_float()) return {0, 1, 3, 0 - uint64_t{1}, sign, sign - 1, sign + 1, 0x1000101, 200};
  const uint64_t infinity = FloatToBits(std::numeric_limits<double>::infinity(), type);
  const uint64_t least_normal = infinity & (0 - infinity);
  // Zeros, infinities, NaNs, the greatest number, and each side of where the denormals begin.
  std::vector<uint64_t> edges = {0,
                                 sign,
                                 infinity,
                                 sign | infinity,
                                 ~uint64_t{0},
                                 infinity + 1,
                                 infinity - 1,
                                 least_normal,
                                 sign | (least_normal - 1)};
  for (const double value : more) edges.push_back(FloatToBits(value, type));
  return edges;
}

std::vector<Arguments> ShortArguments(const Sweep& sweep) {
  std::map<std::string, std::vector<uint64_t>> edges;
  size_t arrangements = 1;
  for (const Param& param : sweep.func.params) {
    if (!param.buffer || param.access == Access::kOut) continue;
    edges[param.name()] = EdgeBits(param.buffer->type, sweep.edges);
    if (IsFullRun()) arrangements = std::max(arrangements, edges[param.name()].size());
  }
  std::vector<Arguments> sets;
  for (int64_t length = 0; length <= kLongestShortLength; ++length) {
    const Arguments usual = MakeArguments(sweep.func, sweep.sizes(length));
    for (size_t rotation = 0; rotation < arrangements; ++rotation) {
      Arguments arguments = usual;
      // The inputs are out of step by another amount at each length, so all pairs of edges meet.
      size_t shift = rotation;
      for (const auto& [name, values] : edges) {
        const Tensor tensor = TensorNamed(usual, name).CopyTo();
        shift += length;
        for (int64_t i = 0; i < tensor.size(); ++i) {
          SetBits(tensor, i, values[(i + shift) % values.size()]);
        }
        arguments.at(name) = tensor;
      }
      sweep.adjust(arguments);
      sets.push_back(std::move(arguments));
    }
  }
  return sets;
}

std::string DescribeArguments(const Arguments& arguments) {
  std::string text;
  for (const auto& [name, argument] : arguments) {
    const auto* tensor = std::get_if<Tensor>(&argument);
    text += fmt::format(" {}: {}", name,
                        tensor ? tensor->Describe() : std::get<Scalar>(argument).ToString());
  }
  return text;
}

}  // namespace

std::vector<std::string> OpsTargets() {
  if (std::getenv("CODEGEN_TEST_TARGETS") != nullptr) return TestTargets();
  return {"c", "llvm", "opencl", "opencl:storage=image", "opengl:stage=fragment"};
}

std::vector<std::string> FewOpsTargets() {
  if (IsFullRun() || std::getenv("CODEGEN_TEST_TARGETS") != nullptr) return OpsTargets();
  return {"llvm", "opengl:stage=fragment"};
}

std::vector<Module> BuildFor(const Case& test, const LoweredFunc& func) {
  const bool needs_f64 = std::ranges::any_of(
      func.params, [](const Param& param) { return param.buffer && param.buffer->type == kF64; });
  std::vector<std::string> targets = OpsTargets();
  std::erase_if(targets, [&](const std::string& target) {
    return needs_f64 && !ResolveTarget(target).HasType(kF64);
  });
  if (!IsFullRun() && !targets.empty()) targets = {targets[test.turn % targets.size()]};
  std::vector<Module> modules;
  modules.reserve(targets.size());
  for (const std::string& target : targets) modules.push_back(Build(Program{{func}}, target));
  return modules;
}

void ExpectSweepMatches(const Sweep& sweep, const std::vector<Module>& modules) {
  std::vector<Arguments> sets = ShortArguments(sweep);
  sweep.adjust(sets.emplace_back(MakeArguments(sweep.func, sweep.large, InputStyle::kEdges)));
  std::vector<Tensor> references;
  if (sweep.reference)
    std::ranges::transform(sets, std::back_inserter(references), sweep.reference);
  Checker checker(sweep.func, sets, {.sample_steps = IsFullRun() ? 1 << 19 : 1 << 16});

  for (const Module& module : modules) {
    const Function function = module[sweep.func.name];
    size_t set = 0;
    const auto run = [&](const Arguments& arguments) {
      std::vector<Tensor> outputs = function(arguments);
      module.device()->Synchronize();
      if (references.empty()) return outputs;
      const testing::AssertionResult same =
          HaveSameBits(outputs[0], references[set++], sweep.ignores_payloads);
      if (!same) throw Error(same.message());
      return outputs;
    };
    const CheckReport report = checker.Check(run, ResolveTarget(module.target()).flushes_denormals);
    EXPECT_TRUE(report.passed()) << module.target() << " with"
                                 << DescribeArguments(sets[report.argument_set]) << ": "
                                 << report.ToString();
    EXPECT_TRUE(!report.passed() || report.compared > 1000) << report.ToString();
  }
}

uint64_t BitsAt(const Tensor& tensor, int64_t i) {
  uint64_t bits = 0;
  const int bytes = tensor.type().bytes();
  std::memcpy(&bits, tensor.host_data() + i * bytes, bytes);
  return bits;
}

void SetBits(const Tensor& tensor, int64_t i, uint64_t bits) {
  const int bytes = tensor.type().bytes();
  std::memcpy(tensor.host_data() + i * bytes, &bits, bytes);
}

double NumberAt(const Tensor& tensor, int64_t i) {
  const uint64_t bits = BitsAt(tensor, i);
  if (tensor.type().is_float()) return FloatFromBits(bits, tensor.type());
  return static_cast<double>(WrapToType(static_cast<int64_t>(bits), tensor.type()));
}

void SetNumber(const Tensor& tensor, int64_t i, double value) {
  const DataType type = tensor.type();
  SetBits(tensor, i, type.is_float() ? FloatToBits(value, type) : static_cast<int64_t>(value));
}

double Saturate(double whole, DataType type) {
  const double end = std::ldexp(1, type.is_signed() ? type.bits - 1 : type.bits);
  return std::isnan(whole) ? 0 : std::clamp(whole, type.is_signed() ? -end : 0, end - 1);
}

testing::AssertionResult HaveSameBits(const Tensor& actual, const Tensor& expected,
                                      bool ignores_payloads) {
  if (actual.Describe() != expected.Describe()) {
    return testing::AssertionFailure() << actual.Describe() << " is not " << expected.Describe();
  }
  const Tensor host = actual.CopyTo();
  if (host.size() == 0 || std::memcmp(host.host_data(), expected.host_data(), host.bytes()) == 0) {
    return testing::AssertionSuccess();
  }
  for (int64_t i = 0; i < host.size(); ++i) {
    if (BitsAt(host, i) == BitsAt(expected, i)) continue;
    if (ignores_payloads && std::isnan(NumberAt(host, i)) && std::isnan(NumberAt(expected, i)))
      continue;
    return testing::AssertionFailure()
           << fmt::format("element {} is {} ({:#x}), not {} ({:#x})", i, NumberAt(host, i),
                          BitsAt(host, i), NumberAt(expected, i), BitsAt(expected, i));
  }
  return testing::AssertionSuccess();
}

}  // namespace codegen::ops
