// Each mistake gets an error that names it, before anything is written.

#include <gmock/gmock.h>

#include "codegen/codegen/backend.h"
#include "codegen/codegen/build.h"
#include "codegen/ir/make.h"
#include "codegen/ops/activation.h"
#include "codegen/ops/elementwise.h"
#include "codegen/runtime/device.h"
#include "common/targets.h"
#include "common/tensors.h"
#include "ops/picture.h"
#include "ops/sweep.h"

namespace codegen::ops {
namespace {

auto Refusal(const std::string& part) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(part));
}

TEST(BadOperatorTest, ShapesThatCannotBroadcast) {
  Elementwise f("add");
  const Expr a = f.Input("a", kF32, {"n", 3});
  f.Output("y", kF32, a + f.Input("b", kF32, {4}));
  EXPECT_THAT([&] { f.Finish(); },
              Refusal("the shapes of 'a' [n, 3] and 'b' [4] do not broadcast: 3 meets 4"));
}

TEST(BadOperatorTest, AnIllFormedGraph) {
  Elementwise f("f");
  const Expr x = f.Input("x", kF32, {"n"});
  EXPECT_THAT([&] { f.Finish(); }, Refusal("needs an output"));
  EXPECT_THAT([&] { Apply(Mode::kAdd, {x}); }, Refusal("add takes 2 operands, not 1"));
  EXPECT_THAT([&] { f.Input("b", kF32, {"n"}, Format::kImage); }, Refusal("not one of rank 1"));
  f.Output("y", kF32, Elementwise("other").Input("foreign", kF32, {"n"}));
  EXPECT_THAT([&] { f.Finish(); }, Refusal("foreign"));
}

TEST(BadOperatorTest, AGradientThatDoesNotExist) {
  EXPECT_THAT([] { MakeActivation(Activation::kRound, {Direction::kBackwardFromX}); },
              Refusal("round has no gradient"));
  EXPECT_THAT([] { MakeActivation(Activation::kSwish, {Direction::kBackwardFromY}); },
              Refusal("swish has no gradient from its result y"));
  EXPECT_THAT([] { MakeActivation(Activation::kRelu, {Direction::kBackwardFromX, kI8}); },
              Refusal("integers have no gradient"));
}

TEST(BadOperatorTest, ATypeThatAnOperatorLacks) {
  EXPECT_THAT([] { MakeActivation(Activation::kRound, {.type = kF16}); }, Refusal("f32 only"));
  EXPECT_THAT([] { MakeActivation(Activation::kTanh, {.type = kU8}); },
              Refusal("tanh does not take u8"));
  EXPECT_THAT([] { ConvertType({kF32, Scaling::kPerTensor}, {kI8}); }, Refusal("not f32"));
  EXPECT_THAT([] { ConvertType({kF32}, {kU8, Scaling::kNone, true}); }, Refusal("needs a scale"));
}

TEST(BadOperatorTest, ASurfaceThatMakesNoSense) {
  EXPECT_THAT([] { FromSurface(kF32, Format::kNCHW, {.order = {0, 1, 1, 3}}); }, Refusal("order"));
  EXPECT_THAT([] { ToSurface(kF32, Format::kNCHW, {.scale = {1, 0, 1, 1}}); }, Refusal("scale"));
  Elementwise f("f");
  f.Output("y", kF32, f.SurfaceInput("pixels", {1, 5, "h", "w"}));
  EXPECT_THAT([&] { f.Finish(); }, Refusal("'pixels' can hold 1 to 4 channels, not 5"));
}

class BadCallTest : public TargetTest {
 protected:
  // `output` is one of the arguments, and must keep its values.
  static void ExpectRefused(const LoweredFunc& func, const Arguments& arguments,
                            const std::string& output, const std::string& part) {
    const Module module = Build(Program{{func}}, GetParam());
    const Tensor before = TensorNamed(arguments, output).CopyTo();
    Arguments on_device = arguments;
    on_device.at(output) = before.CopyTo(module.device());
    const auto call = [&] {
      module[func.name](on_device);
      module.device()->Synchronize();
    };
    EXPECT_THAT(call, Refusal(part));
    EXPECT_TRUE(HaveSameBits(TensorNamed(on_device, output), before));
  }

  static Tensor Sevens(DataType type, const Shape& shape) {
    Tensor tensor = Tensor::Empty(type, shape);
    for (int64_t i = 0; i < tensor.size(); ++i) SetNumber(tensor, i, 7);
    return tensor;
  }
};

TEST_P(BadCallTest, ShapesThatDoNotBroadcast) {
  Elementwise f("add");
  const Expr a = f.Input("a", kF32, {"m"});
  f.Output("y", kF32, a + f.Input("b", kF32, {"n"}));
  ExpectRefused(f.Finish(),
                {{"a", Sevens(kF32, {3})}, {"b", Sevens(kF32, {4})}, {"y", Sevens(kF32, {4})}}, "y",
                "`n == m || n == 1 || m == 1` does not hold (m = 3, n = 4)");
}

TEST_P(BadCallTest, AParameterOutsideTheDomain) {
  const auto with = [](double alpha, double beta, const char* input) {
    return Arguments{{input, Sevens(kF32, {3})}, {"alpha", alpha}, {"beta", beta}};
  };
  ExpectRefused(MakeActivation(Activation::kClip, {.in_place = true}), with(2, 1, "x"), "x",
                "`alpha <= beta` does not hold");
  ExpectRefused(MakeActivation(Activation::kSoftRelu, {.in_place = true}), with(0, 0, "x"), "x",
                "`alpha != 0");
  Arguments backward = with(-1, 0, "y");
  backward.emplace("dy", Sevens(kF32, {3}));
  ExpectRefused(MakeActivation(Activation::kRelu, {Direction::kBackwardFromY, kF32, true}),
                backward, "dy", "`alpha >= 0");
}

TEST_P(BadCallTest, AScaleThatIsNotPositive) {
  ExpectRefused(ConvertType({kF32}, {kI8, Scaling::kPerTensor}),
                {{"x", Sevens(kF32, {3})}, {"y_scale", 0}, {"y", Sevens(kI8, {3})}}, "y",
                "y_scale >=");
  // The scales of channels are data on the device, so only a kernel can find one wrong.
  const Module module =
      Build(Program{{ConvertType({kF32}, {kI8, Scaling::kPerChannel})}}, GetParam());
  const Arguments arguments = {{"x", Sevens(kF32, {1, 2, 3})},
                               {"y_scale", TensorOf<float>({1, -1})}};
  EXPECT_THAT([&] { module["convert"](arguments)[0].CopyTo(); },
              Refusal("each of 'y_scale' must be"));
}

TEST_P(BadCallTest, APitchShorterThanTheRow) {
  ExpectRefused(ToSurface(kF32, Format::kNCHW),
                {{"x", Tensor::Zeros(kF32, {1, 3, 2, 5})}, {"surface", Sevens(kU8, {2, 4, 4})}},
                "surface", "`width <= surface_pitch` does not hold");
}

TEST_P(BadCallTest, ATextureOfTheWrongFormat) {
  ExpectRefused(ToSurface(kF32, Format::kNCHW, {.storage = Storage::kImage}),
                {{"x", Tensor::Zeros(kF32, {1, 3, 2, 5})}, {"surface", Sevens(kF16, {2, 5, 4})}},
                "surface",
                "'surface' must be u8[batch * height, surface_pitch, 4], but is f16[2, 5, 4]");
}

CODEGEN_INSTANTIATE_FOR_TARGETS(BadCallTest, FewOpsTargets());

using BadImageTest = BadCallTest;

TEST_P(BadImageTest, AnImageBeyondTheDevicesLimit) {
  const int64_t side = ResolveTarget(GetParam()).max_image_side;
  if (side == 0) GTEST_SKIP() << "an image is plain memory here, of any size";
  Elementwise f("copies");
  const Expr x = f.Input("x", kF32, {1, 1, 1, "w"});
  f.Output("plain", kF32, x);
  f.Output("picture", kF32, x, Format::kImage);
  const Shape shape = {1, 1, 1, side + 1};
  ExpectRefused(f.Finish(), {{"x", Tensor::Zeros(kF32, shape)}, {"plain", Sevens(kF32, shape)}},
                "plain", std::to_string(side));
}

CODEGEN_INSTANTIATE_FOR_TARGETS(BadImageTest, OpsTargets());

}  // namespace
}  // namespace codegen::ops
