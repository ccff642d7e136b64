// Whole graphs: kinds of input, broadcasting, mixed types and formats, and several outputs.

#include "codegen/ops/elementwise.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <span>

#include "codegen/codegen/build.h"
#include "codegen/ir/make.h"
#include "common/environment.h"
#include "common/expect.h"
#include "common/targets.h"
#include "common/tensors.h"
#include "ops/picture.h"
#include "ops/sweep.h"
#include "runtime/opencl/conventions.h"

namespace codegen::ops {
namespace {

size_t CountKernels(const Module& module, const LoweredFunc& func, const Arguments& arguments) {
  std::vector<Argument> in_order;
  for (const Param& param : func.params) in_order.push_back(arguments.at(param.name()));
  return module[func.name].Profile(in_order).size();
}

struct GraphCase : Case {
  DataType type;
  Format format;
};

std::vector<GraphCase> GraphCases() {
  std::vector<GraphCase> cases;
  for (const Format format : kFormats) {
    const DataType type = format == Format::kNHWC || format == Format::kNHWCD4 ? kF16 : kF32;
    cases.push_back({{fmt::format("{}_{}", type.ToString(), NameOf(format))}, type, format});
  }
  if (IsFullRun()) cases.push_back({{"f16_image"}, kF16, Format::kImage});
  return cases;
}

// Full, per-channel, scalar and constant inputs, a value with two readers, and two outputs.
LoweredFunc GraphOf(const GraphCase& test) {
  Elementwise f("graph");
  const Expr x = f.Input("x", test.type, {"batch", "channels", "height", "width"}, test.format);
  const Expr scale = f.Input("scale", test.type, {"batch", "channels", 1, 1}, test.format);
  const Expr bias = f.Input("bias", kF32, {"channels", 1, 1});
  const Expr offset = f.Input("offset", kI8, {});
  const Expr shifted = Apply(Mode::kFuseMulAdd3, {x, scale, bias});
  const Expr rectified = Apply(Mode::kFuseAddRelu, {shifted, offset});
  f.Output("y", test.type, rectified * f.Parameter("gain", kF32) + 1.5, test.format);
  f.Output("is_less", kU8, Apply(Mode::kLt, {shifted, x}), test.format);
  return f.Finish();
}

using GraphTest = testing::TestWithParam<GraphCase>;

TEST_P(GraphTest, IsOneKernelForEveryShape) {
  const GraphCase& test = GetParam();
  const Sweep sweep{
      .func = GraphOf(test),
      .sizes = [](int64_t width) { return Picture{2, 3 + width % 4, 2, width}.sizes(); },
      .large = Picture{2, 7, 67, IsFullRun() ? 259 : 35}.sizes(),
      .edges = {1, -2.5}};
  const std::vector<Module> modules = BuildFor(test, sweep.func);
  ExpectSweepMatches(sweep, modules);

  // Small integers keep every step exact, in f16 too.
  const Picture picture = {2, 6, 3, 5};
  const Picture column = {2, 6, 1, 1};
  Arguments arguments = MakeArguments(sweep.func, picture.sizes(), InputStyle::kSmallIntegers);
  arguments.at("gain") = 2;
  const auto input = [&](const char* name, int64_t i) {
    return NumberAt(TensorNamed(arguments, name), i);
  };
  const Tensor y = Tensor::Zeros(test.type, picture.ShapeIn(test.format));
  const Tensor is_less = Tensor::Zeros(kU8, y.shape());
  picture.ForEach([&](int64_t n, int64_t c, int64_t h, int64_t w) {
    const int64_t i = picture.Offset(test.format, n, c, h, w);
    const double shifted =
        input("x", i) * input("scale", column.Offset(test.format, n, c, 0, 0)) + input("bias", c);
    SetNumber(y, i, std::fmax(shifted + input("offset", 0), 0) * 2 + 1.5);
    SetNumber(is_less, i, shifted < input("x", i) ? 1 : 0);
  });
  for (const Module& module : modules) {
    EXPECT_EQ(CountKernels(module, sweep.func, arguments), 1) << module.target();
    EXPECT_TRUE(HaveSameBits(TensorNamed(arguments, "y"), y)) << module.target();
    EXPECT_TRUE(HaveSameBits(TensorNamed(arguments, "is_less"), is_less)) << module.target();
  }
}

INSTANTIATE_TEST_SUITE_P(, GraphTest, InTurns(GraphCases()), testing::PrintToStringParamName());

using ElementwiseTest = TargetTest;

TEST_P(ElementwiseTest, EitherOfTwoNamedSizesMayBeOneInACall) {
  Elementwise f("add");
  const Expr a = f.Input("a", kI32, {"rows", "columns"});
  f.Output("y", kI32, a + f.Input("b", kI32, {"length"}));
  const Function add = Build(Program{{f.Finish()}}, GetParam())["add"];
  const auto sum = [&](const Tensor& left, const std::vector<int32_t>& right) {
    return ValuesOf<int32_t>(add({{"a", left}, {"b", TensorOf(right)}})[0]);
  };
  const Tensor square = TensorOf<int32_t>({1, 2, 3, 4}, {2, 2});
  const Tensor column = TensorOf<int32_t>({1, 2}, {2, 1});
  using testing::ElementsAre;
  EXPECT_THAT(sum(square, {10, 20}), ElementsAre(11, 22, 13, 24));
  EXPECT_THAT(sum(square, {10}), ElementsAre(11, 12, 13, 14));
  EXPECT_THAT(sum(column, {10, 20, 30}), ElementsAre(11, 21, 31, 12, 22, 32));
  EXPECT_THAT(sum(column, {}), ElementsAre());
}

TEST_P(ElementwiseTest, MixesFormatsAmongInputsAndOutputs) {
  Elementwise f("mixed");
  const Expr a = f.Input("a", kBF16, {"n", "c", "h", "w"}, Format::kNHWC);
  const Expr b = f.Input("b", kF16, {1, "c", "h", 1}, Format::kImage);
  const Expr sum = Apply(Mode::kAdd, {Apply(Mode::kAdd, {a, b}), f.Input("row", kU8, {"w"})});
  f.Output("packed", kF32, sum, Format::kNC4HW4);
  f.Output("plain", kI16, sum);
  ExpectMatches(Program{{f.Finish()}}, GetParam(), {{{"c", 5}}, {{"c", 4}, {"w", 8}}, {{"h", 0}}});
}

TEST_P(ElementwiseTest, OneFixedChannelLeavesThreeLanesOfPadding) {
  Elementwise f("pack");
  f.Output("y", kF32, f.Input("x", kF32, {1, 1, 1, "w"}), Format::kImage);
  const Module module = Build(Program{{f.Finish()}}, GetParam());
  EXPECT_THAT(FloatsOf(module["pack"]({{"x", TensorOf<float>({5, 6}, {1, 1, 1, 2})}})[0]),
              testing::ElementsAre(5, 0, 0, 0, 6, 0, 0, 0));
}

CODEGEN_INSTANTIATE_FOR_TARGETS(ElementwiseTest, FewOpsTargets());

using ImageGridTest = TargetTest;

TEST_P(ImageGridTest, StridesOverAnImageLargerThanTheLaunch) {
  Elementwise f("flip");
  f.Output("y", kU8, Not(f.Input("x", kU8, {1, 4, "h", "w"}, Format::kImage)), Format::kImage);
  const LoweredFunc func = f.Finish();
  const Module module = Build(Program{{func}}, GetParam());
  constexpr int64_t kSide = opencl::kImageGridSide;
  std::vector<Sizes> shapes = {{{"h", 3}, {"w", 2 * kSide + 5}}, {{"h", 2 * kSide + 3}, {"w", 33}}};
  if (IsFullRun()) shapes.push_back({{"h", kSide + 1}, {"w", kSide + 33}});
  for (const Sizes& sizes : shapes) {
    const Arguments arguments = MakeArguments(func, sizes);
    const Tensor expected = TensorNamed(arguments, "x").CopyTo();
    for (std::byte& byte : std::span(expected.host_data(), expected.bytes())) byte = ~byte;
    EXPECT_TRUE(HaveSameBits(module["flip"](arguments)[0], expected)) << ToString(sizes);
  }
}

CODEGEN_INSTANTIATE_FOR_TARGETS(ImageGridTest, TestTargets("opencl"));

// Each value is read twice, so a walk that took the graph for a tree would never end.
TEST(DeepGraphTest, ComputesEachSharedValueOnce) {
  Elementwise f("deep");
  Expr value = f.Input("x", kF32, {"n"});
  for (int i = 0; i < 100; ++i)
    value = Apply(Mode::kSub, {Apply(Mode::kAdd, {value, value}), value});
  f.Output("y", kF32, value);
  for (const Module& module : BuildFor({.name = "", .turn = 1}, f.Finish())) {
    EXPECT_THAT(FloatsOf(module["deep"]({{"x", TensorOf<float>({3, -5})}})[0]),
                testing::ElementsAre(3, -5));
  }
}

TEST(WideGraphTest, TakesMoreInputsThanADeviceHasTextureUnits) {
  constexpr int kInputs = 70;
  Elementwise f("wide");
  Expr sum = MakeFloat(kF32, 0);
  Arguments arguments;
  for (int i = 0; i < kInputs; ++i) {
    const std::string name = fmt::format("x{}", i);
    sum = sum + f.Input(name, kF32, {"n"});
    arguments.emplace(name, FloatTensor(kF32, {1, 1.0 * i}));
  }
  f.Output("y", kF32, sum);
  for (const Module& module : BuildFor({.name = "", .turn = 4}, f.Finish())) {
    EXPECT_THAT(FloatsOf(module["wide"](arguments)[0]), testing::ElementsAre(70, 2415));
  }
}

}  // namespace
}  // namespace codegen::ops
