#include <fmt/core.h>
#include <gmock/gmock.h>

#include "codegen/ir/builder.h"
#include "codegen/ops/format.h"
#include "common/environment.h"
#include "common/expect.h"
#include "common/targets.h"
#include "common/tensors.h"
#include "ops/picture.h"
#include "ops/sweep.h"

namespace codegen::ops {
namespace {

struct LayoutCase : Case {
  DataType type;
  Format from;
  Format to;
};

// Every pair in f32. In the other widths, each format once as the source and once as the result.
std::vector<LayoutCase> LayoutCases() {
  std::vector<LayoutCase> cases;
  const auto add = [&](DataType type, int from, int step) {
    const Format to = kFormats[(from + step) % std::size(kFormats)];
    const std::string name =
        fmt::format("{}_{}_to_{}", type.ToString(), NameOf(kFormats[from]), NameOf(to));
    cases.push_back({{name}, type, kFormats[from], to});
  };
  for (int from = 0; from < std::ssize(kFormats); ++from) {
    for (int step = 0; step < std::ssize(kFormats); ++step) {
      if (IsFullRun() || step == 4) add(kF32, from, step);
    }
    add(from % 2 == 0 ? kF16 : kU8, from, 2);
    if (IsFullRun()) add(from % 2 == 0 ? kU8 : kF16, from, 3);
  }
  add(kI64, 0, 2);
  return cases;
}

using LayoutTest = testing::TestWithParam<LayoutCase>;

TEST_P(LayoutTest, MovesEveryBitAndZeroesThePadding) {
  const LayoutCase& test = GetParam();
  Sweep sweep{.func = ConvertLayout(test.type, test.from, test.to),
              .sizes = [](int64_t length) { return Picture{2, 5 + length % 4, 2, length}.sizes(); },
              .large = Picture{2, 7, 67, IsFullRun() ? 259 : 35}.sizes()};
  // A device without f16 arithmetic, and every OpenCL image, hands an f16 over as an f32.
  sweep.ignores_payloads = test.type == kF16;
  sweep.reference = [&](const Arguments& arguments) {
    const Picture picture = Picture::Of(arguments, test.from);
    const Tensor& x = TensorNamed(arguments, "x");
    Tensor y = Tensor::Zeros(test.type, picture.ShapeIn(test.to));
    picture.ForEach([&](auto... at) {
      SetBits(y, picture.Offset(test.to, at...), BitsAt(x, picture.Offset(test.from, at...)));
    });
    return y;
  };
  const std::vector<Module> modules = BuildFor(test, sweep.func);
  ExpectSweepMatches(sweep, modules);
  sweep.sizes = [](int64_t length) { return Picture{2, length, 1, 2}.sizes(); };
  sweep.large = Picture{3, 1001, 2, 3}.sizes();
  ExpectSweepMatches(sweep, modules);
}

INSTANTIATE_TEST_SUITE_P(, LayoutTest, InTurns(LayoutCases()), testing::PrintToStringParamName());

TEST(FormatTest, PutsAKnownElementAtItsKnownOffset) {
  const Picture picture = {2, 6, 3, 5};
  const Tensor x = Tensor::Zeros(kF32, picture.ShapeIn(Format::kNCHW));
  // The element (1, 2, 1, 3). In the image it is lane 2 of the pixel (3, 4).
  SetNumber(x, 128, 1);
  const std::vector<int64_t> offsets = {128, 140, 94, 174, (4 * 10 + 3) * 4 + 2};
  for (const Format format : kFormats) {
    const Tensor y = Interpret(ConvertLayout(kF32, Format::kNCHW, format), {{"x", x}})[0];
    std::vector<float> expected(y.size());
    expected[offsets[static_cast<int>(format)]] = 1;
    EXPECT_EQ(ValuesOf<float>(y), expected) << NameOf(format);
    EXPECT_EQ(PhysicalShape(format, {2, 6, 3, 5}), picture.ShapeIn(format)) << NameOf(format);
  }
}

using LayoutMapTest = TargetTest;

TEST_P(LayoutMapTest, ServesAFunctionOfTheUsersOwn) {
  FunctionBuilder f("pack");
  const IndexList shape = {f.Symbol("batch"), f.Symbol("channels"), f.Symbol("height"),
                           f.Symbol("width")};
  const BufferRef x = f.Input("x", kF32, shape);
  const BufferRef y = f.BufferParam(
      {.name = "y", .type = kF32, .shape = shape, .layout = LayoutOf(Format::kNC4HW4, shape)},
      Access::kOut);
  f.Parallel({{"n", shape[0]}, {"c", shape[1]}, {"h", shape[2]}, {"w", shape[3]}},
             [&](const std::vector<Expr>& at) { y.At(at) = x.At(at); });
  const LoweredFunc func = f.Finish();
  const Arguments arguments = MakeArguments(func, Picture{2, 6, 3, 5}.sizes());
  const Tensor expected =
      Interpret(ConvertLayout(kF32, Format::kNCHW, Format::kNC4HW4), {{"x", arguments.at("x")}})[0];
  EXPECT_TRUE(HaveSameBits(Build(Program{{func}}, GetParam())["pack"](arguments)[0], expected));
}

CODEGEN_INSTANTIATE_FOR_TARGETS(LayoutMapTest, FewOpsTargets());

}  // namespace
}  // namespace codegen::ops
