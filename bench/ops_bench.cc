// The operator library: activations beside oneDNN, and conversions and a fused chain beside a copy.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "codegen/ir/make.h"
#include "codegen/ops/activation.h"
#include "codegen/ops/conversion.h"
#include "codegen/ops/elementwise.h"
#include "codegen/runtime/device.h"
#include "harness.h"
#ifdef CODEGEN_HAS_ONEDNN
#include "onednn.h"
#endif

namespace codegen::bench {
namespace {

// CODEGEN_BENCH_FILTER keeps the rows whose title has that text.
bool IsWanted(const std::string& title) {
  const char* filter = std::getenv("CODEGEN_BENCH_FILTER");
  return filter == nullptr || title.find(filter) != std::string::npos;
}

void Summarize(const std::string& title, const std::vector<double>& ratios) {
  if (!ratios.empty()) PrintGeometricMean(title, ratios);
}

// As CheckedWork, but on these arguments. The time that some kernels take depends on the values.
Work WorkOn(const LoweredFunc& func, const std::string& target, const Arguments& given) {
  const Module module = Build(Program{{func}}, target);
  const CheckReport report = Checker(func, {given}, {.sample_steps = 1 << 20}).Check(module);
  if (!report.passed()) {
    throw Error(fmt::format("{} is wrong on {}: {}", func.name, target, report.ToString()));
  }
  std::vector<Argument> arguments;
  for (const Param& param : func.params) arguments.push_back(given.at(param.name()));
  return {[function = module[func.name], arguments] { function.Launch(arguments); }};
}

#ifdef CODEGEN_HAS_ONEDNN
OneDnnActivation UsualCall(ops::Activation activation, ops::Direction direction) {
  using enum ops::Activation;
  if (activation == kClip || activation == kClipV2) return {activation, direction, -1, 1};
  if (activation == kHardswish) return {activation, direction, 1.0F / 6, 0.5F};
  if (activation == kRelu) return {activation, direction, 0.1F, 0};
  return {activation, direction, 1, 2.5F};
}

double MeasureActivation(const OneDnnActivation& call, const LoweredFunc& func, int64_t n,
                         const std::string& target) {
  using enum ops::Activation;
  Arguments arguments = MakeArguments(func, {{"n", n}});
  arguments.at("alpha") = call.alpha;
  arguments.at("beta") = call.beta;
  const auto tensor = [&](const Param& param) {
    return std::get<Tensor>(arguments.at(param.name()));
  };
  const Tensor point = tensor(func.params[0]);
  if (call.activation == kSqrt || call.activation == kLog || call.activation == kPow) {
    for (float& x : std::span(point.data<float>(), n)) x = std::abs(x) + 0.01F;
  }
  const bool is_forward = call.direction == ops::Direction::kForward;
  const Tensor dy = is_forward ? Tensor() : tensor(func.params[1]);
  return Compete({Title(func.name, {{"n", n}}), target, "oneDNN",
                  static_cast<double>(n * (is_forward ? 8 : 12)), "GB/s"},
                 WorkOn(func, target, arguments),
                 {call.Bind(point, dy, tensor(func.params.back()))});
}

void MeasureActivations(const std::string& target) {
  using enum ops::Direction;
  SetOneDnnThreads(ThreadCount());
  // A layer of ResNet-50 for one picture, which the caches hold, and for 32 of them.
  for (const int64_t n : {64 * 56 * 56, 32 * 64 * 56 * 56}) {
    std::vector<double> forward;
    std::vector<double> backward;
    for (const ops::Direction direction : {kForward, kBackwardFromX, kBackwardFromY}) {
      for (const ops::Activation activation : ops::kActivations) {
        const OneDnnActivation call = UsualCall(activation, direction);
        if (!call.Exists()) continue;
        const LoweredFunc func = ops::MakeActivation(activation, {direction});
        if (!IsWanted(Title(func.name, {{"n", n}}))) continue;
        (direction == kForward ? forward : backward)
            .push_back(MeasureActivation(call, func, n, target));
      }
    }
    Summarize(fmt::format("activations, forward, n={} on {}", n, target), forward);
    Summarize(fmt::format("activations, backward, n={} on {}", n, target), backward);
  }
}
#else
void MeasureActivations(const std::string&) {
  fmt::print("activations: not measured, since oneDNN 2 (libdnnl-dev) is missing\n");
}
#endif

void MeasureConversions(const std::string& target) {
  constexpr int64_t kLength = int64_t{1} << 24;
  constexpr ops::Encoding kQs8 = {kI8, ops::Scaling::kPerTensor};
  constexpr ops::Encoding kQu8 = {kU8, ops::Scaling::kPerTensor, true};
  constexpr ops::Encoding kChannels = {kI8, ops::Scaling::kPerChannel};
  struct Pair {
    const char* name;
    ops::Encoding from;
    ops::Encoding to;
  };
  constexpr Pair kPairs[] = {
      {"f32 to qs8", {kF32}, kQs8},
      {"qs8 to qs8", kQs8, kQs8},
      {"qs8 to f32", kQs8, {kF32}},
      {"u8 to f32", {kU8}, {kF32}},
      {"f32 to f16", {kF32}, {kF16}},
      {"f16 to f32", {kF16}, {kF32}},
      {"f32 to bf16", {kF32}, {kBF16}},
      {"bf16 to f32", {kBF16}, {kF32}},
      {"f32 to qu8, zero point", {kF32}, kQu8},
      {"f32 to qs8, per channel", {kF32}, kChannels},
  };
  std::vector<double> ratios;
  for (const auto& [name, from, to] : kPairs) {
    const std::string title = fmt::format("convert {}", name);
    if (!IsWanted(title)) continue;
    const LoweredFunc func = ops::ConvertType(from, to);
    Arguments arguments = MakeArguments(
        func, {{"n", kLength}, {"outer", 16}, {"channels", 64}, {"inner", kLength / 1024}});
    for (auto& [parameter, argument] : arguments) {
      if (parameter.ends_with("zero_point")) argument = 128;
      if (!parameter.ends_with("scale")) continue;
      const float scale = parameter == "x_scale" ? 0.013F : 0.017F;
      if (const auto* scales = std::get_if<Tensor>(&argument)) {
        std::fill_n(scales->data<float>(), scales->size(), scale);
      } else {
        argument = scale;
      }
    }
    const int64_t bytes = kLength * (from.type.bytes() + to.type.bytes());
    ratios.push_back(Compete({title, target, "copy", static_cast<double>(bytes), "GB/s"},
                             WorkOn(func, target, arguments), CopyWork(target, bytes)));
  }
  Summarize("conversions on " + target, ratios);
}

// Ten operators over two images, a scale and a bias for each channel, and a scalar.
LoweredFunc FusedChain(DataType type) {
  using enum ops::Mode;
  using ops::Apply;
  constexpr ops::Format kImage = ops::Format::kImage;
  ops::Elementwise f("chain_" + type.ToString());
  const Expr x = f.Input("x", type, {"n", "c", "h", "w"}, kImage);
  const Expr skip = f.Input("skip", type, {"n", "c", "h", "w"}, kImage);
  const Expr scale = f.Input("scale", type, {1, "c", 1, 1}, kImage);
  const Expr bias = f.Input("bias", type, {1, "c", 1, 1}, kImage);
  const Expr gain = f.Parameter("gain", kF32);
  const Expr activated = Apply(kHSwish, {Apply(kAdd, {Apply(kMul, {x, scale}), bias})});
  const Expr gated = Apply(kMul, {activated, Apply(kSigmoid, {skip})});
  const Expr sum = Apply(kAdd, {Apply(kMul, {gated, gain}), skip});
  const Expr limited = Apply(kMin, {Apply(kRelu, {sum}), MakeFloat(kF32, 6)});
  f.Output("y", type, Apply(kNegate, {limited}), kImage);
  return f.Finish();
}

void MeasureChain(const std::string& target) {
  const Sizes sizes = {{"n", 64}, {"c", 64}, {"h", 128}, {"w", 128}};
  for (const DataType type : {kF32, kF16}) {
    const LoweredFunc func = FusedChain(type);
    if (!IsWanted(func.name)) continue;
    int64_t bytes = int64_t{3} * type.bytes();
    for (const auto& [name, size] : sizes) bytes *= size;
    Compete({Title(func.name, sizes), target, "copy", static_cast<double>(bytes), "GB/s"},
            CheckedWork(func, target, sizes), CopyWork(target, bytes));
  }
}

}  // namespace
}  // namespace codegen::bench

int main(int argc, char** argv) {
  using namespace codegen::bench;
  return Main([&] {
    for (const std::string& target : ChooseTargets(argc, argv, {"llvm", "c", "opencl"})) {
      if (!codegen::OpenDevice(target)->is_host()) {
        MeasureChain(target);
      } else if (codegen::TargetSpec::Parse(target).backend == "c") {
        MeasureConversions(target);
      } else {
        MeasureActivations(target);
      }
    }
  });
}
