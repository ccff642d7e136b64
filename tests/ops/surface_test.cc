#include "codegen/ops/surface.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "codegen/codegen/build.h"
#include "codegen/ir/make.h"
#include "codegen/ops/elementwise.h"
#include "common/environment.h"
#include "common/targets.h"
#include "common/tensors.h"
#include "ops/picture.h"
#include "ops/sweep.h"

namespace codegen::ops {
namespace {

struct SurfaceCase : Case {
  DataType type;
  Format format;
  SurfaceOptions options = {};
};

std::vector<SurfaceCase> SurfaceCases() {
  constexpr SurfaceOptions kNormalized = {.order = {2, 0, 1, 3},
                                          .mean = {123.7F, 116.3F, 103.5F, 0},
                                          .scale = {0.017F, 0.018F, -0.019F, 0.5F},
                                          .rounding = Rounding::kNearestAway};
  constexpr SurfaceOptions kTexture = {.rounding = Rounding::kTowardZero,
                                       .storage = Storage::kImage};
  std::vector<SurfaceCase> cases;
  for (const Format format : kFormats) {
    const std::string name(NameOf(format));
    if (IsFullRun() || format == Format::kNHWC) cases.push_back({{name}, kF32, format});
    if (IsFullRun() || format == Format::kNCHW || format == Format::kNC4HW4) {
      cases.push_back({{name + "_f16_normalized"}, kF16, format, kNormalized});
    }
  }
  cases.push_back({{"image_texture"}, kF32, Format::kImage, kTexture});
  cases.push_back({{"NHWCD4_i32"}, kI32, Format::kNHWCD4});
  if (IsFullRun()) cases.push_back({{"NCHW_u8_texture"}, kU8, Format::kNCHW, kTexture});
  return cases;
}

int64_t ByteOffset(const Picture& picture, const Tensor& surface, int64_t n, int64_t h, int64_t w) {
  return ((n * picture.height + h) * surface.shape()[1] + w) * 4;
}

Tensor Decoded(const SurfaceCase& test, const Arguments& arguments) {
  const Picture picture = Picture::Of(arguments, test.format);
  const Tensor& surface = TensorNamed(arguments, "surface");
  Tensor y = Tensor::Zeros(test.type, picture.ShapeIn(test.format));
  picture.ForEach([&](int64_t n, int64_t c, int64_t h, int64_t w) {
    const auto byte = static_cast<float>(
        BitsAt(surface, ByteOffset(picture, surface, n, h, w) + test.options.order[c]));
    SetNumber(y, picture.Offset(test.format, n, c, h, w),
              (byte - test.options.mean[c]) * test.options.scale[c]);
  });
  return y;
}

Tensor Encoded(const SurfaceCase& test, const Arguments& arguments) {
  const SurfaceOptions& options = test.options;
  const Picture picture = Picture::Of(arguments, test.format);
  const Tensor& x = TensorNamed(arguments, "x");
  Tensor surface = TensorNamed(arguments, "surface").CopyTo();
  Picture{picture.batch, 4, picture.height, picture.width}.ForEach(
      [&](int64_t n, int64_t c, int64_t h, int64_t w) {
        float value = c == 3 ? 255 : 0;
        if (c < picture.channels) {
          value = static_cast<float>(NumberAt(x, picture.Offset(test.format, n, c, h, w))) *
                      (1 / options.scale[c]) +
                  options.mean[c];
        }
        const float whole = options.rounding == Rounding::kNearestEven   ? std::nearbyint(value)
                            : options.rounding == Rounding::kNearestAway ? std::round(value)
                                                                         : std::trunc(value);
        SetNumber(surface, ByteOffset(picture, surface, n, h, w) + options.order[c],
                  Saturate(whole, kU8));
      });
  return surface;
}

class SurfaceTest : public testing::TestWithParam<SurfaceCase> {
 protected:
  // A quick run takes one count of channels at each width, and a full one all four.
  static void Run(Sweep sweep) {
    const std::vector<Module> modules = BuildFor(GetParam(), sweep.func);
    const auto sizes = [](const Picture& picture, int64_t padding) {
      Sizes all = picture.sizes();
      all["surface_pitch"] = picture.width + padding;
      return all;
    };
    for (int64_t round = 0; round < (IsFullRun() ? 4 : 1); ++round) {
      sweep.sizes = [&](int64_t width) {
        return sizes({2, 1 + (width + width / 4 + round) % 4, 2, width}, width % 3);
      };
      sweep.large = sizes({2, 1 + (round + 2) % 4, IsFullRun() ? 61 : 9, 323}, 61);
      ExpectSweepMatches(sweep, modules);
    }
  }
};

TEST_P(SurfaceTest, Reads) {
  const SurfaceCase& test = GetParam();
  Run({.func = FromSurface(test.type, test.format, test.options),
       .reference = [&](const Arguments& arguments) { return Decoded(test, arguments); }});
}

TEST_P(SurfaceTest, Writes) {
  const SurfaceCase& test = GetParam();
  Run({.func = ToSurface(test.type, test.format, test.options),
       .edges = {0.5, 1.5, -0.9, 255.5},
       .reference = [&](const Arguments& arguments) { return Encoded(test, arguments); }});
}

INSTANTIATE_TEST_SUITE_P(, SurfaceTest, InTurns(SurfaceCases()), testing::PrintToStringParamName());

TEST(FusedSurfaceTest, FiltersPixelsInOneKernel) {
  Elementwise f("blend");
  const Expr pixels =
      f.SurfaceInput("in", {1, 3, "h", "w"}, {.order = {2, 1, 0, 3}, .mean = {1, 2, 3, 0}});
  f.SurfaceOutput("out", pixels * f.Input("gain", kF32, {3, 1, 1}));
  const LoweredFunc func = f.Finish();
  for (const Module& module : BuildFor({.name = "", .turn = 3}, func)) {
    const std::vector<Argument> arguments = {
        TensorOf<uint8_t>({13, 22, 31, 7, 203, 2, 0, 7}, {1, 2, 4}),
        TensorOf<float>({1, 2, 3}, {3, 1, 1}), Tensor::Zeros(kU8, {1, 2, 4}), 1, 2};
    EXPECT_EQ(module["blend"].Profile(arguments).size(), 1) << module.target();
    EXPECT_THAT(ValuesOf<uint8_t>(std::get<Tensor>(arguments[2])),
                testing::ElementsAre(30, 40, 30, 255, 0, 0, 255, 255))
        << module.target();
  }
}

}  // namespace
}  // namespace codegen::ops
