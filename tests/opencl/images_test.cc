#include <fmt/core.h>

#include "codegen/codegen/backend.h"
#include "opencl/opencl_test.h"

namespace codegen {
namespace {

using testing::HasSubstr;

using OpenCLImages = TargetTest;
CODEGEN_INSTANTIATE_FOR_TARGETS(OpenCLImages, TestTargets("opencl"));

const std::vector<Sizes> kPictures = {
    {{"h", 0}, {"w", 3}}, {{"h", 1}, {"w", 1}}, {{"h", 5}, {"w", 37}}};

TEST_P(OpenCLImages, HoldEveryBufferWhenAsked) {
  const std::string target = With(GetParam(), "storage=image");
  EXPECT_THAT(Emit(GpuFeatures(), ResolveTarget(target)), HasSubstr("write_imagef(y, cg_fold("));
  // The last length takes more than one row, the second of them partial.
  ExpectMatches(GpuFeatures(), target,
                {{{"n", 0}}, {{"n", 3}}, {{"n", 67}}, {{"n", 4 * 8192 + 9}}});
}

TEST_P(OpenCLImages, HoldIndicesAtTheKernelsWidth) {
  ExpectMatches(R"(
    func positions(x: i32[n], out y: i32[n]) {
      alloc at: index[n] global
      parallel i in 0..n { at[i] = select(x[n - 1 - i] > 0, i, -1) }
      parallel i in 0..n { y[i] = i32(select(x[i] > 0, at[i], at[0])) }
    })",
                With(GetParam(), "storage=image"), {{{"n", 67}}});
}

TEST_P(OpenCLImages, HoldTheBuffersThatSaySo) {
  std::string text;
  for (const char* type : {"f32", "f16", "u8", "i8", "i16", "u32"}) {
    text += fmt::format(R"(
      func flip_{0}(x: {0}[h, w, 4] image, bias: {0}[4], out y: {0}[h, w, 4] image) {{
        parallel i in 0..h, j in 0..w, k in 0..4 {{ y[i, j, k] = x[h - 1 - i, j, k] * 3 + bias[k] }}
      }})",
                        type);
  }
  const std::string source = Emit(Parse(text), ResolveTarget(GetParam()));
  EXPECT_THAT(source, HasSubstr("read_imageui(x, "));
  EXPECT_THAT(source, HasSubstr("write_imageui(y, "));
  EXPECT_THAT(source, HasSubstr("__global const uchar* restrict bias"));
  ExpectMatches(text, GetParam(), kPictures);
  if (DeviceHas(GetParam(), "fp16")) ExpectMatches(text, With(GetParam(), "half=on"), kPictures);
}

TEST_P(OpenCLImages, AreUpdatedPartlyAndMixedWithBuffers) {
  constexpr const char* kText = R"(
    func update(inout y: f32[h, w, 4] image) {
      parallel i in 0..h, j in 0..w, k in 0..4 { y[i, j, k] = y[i, j, k] * 2.0 }
    }
    func colours(x: f32[h, w, 3], out y: f32[h, w, 4] image) {
      parallel i in 0..h, j in 0..w, k in 0..3 { y[i, j, k] = x[i, j, k] }
    }
    func planes(x: i32[h, w, 4] image, out y: i32[4, h, w]) {
      parallel k in 0..4, i in 0..h, j in 0..w { y[k, i, j] = x[i, j, k] }
    }
    func serial(inout y: i32[h, w, 4] image, out total: i32[]) {
      parallel i in 0..h, j in 0..w, k in 0..4 { y[i, j, k] = y[i, j, k] + 1 }
      for i in 1..h { parallel j in 0..w { y[i, j, 0] = y[i, j, 0] + y[i - 1, j, 0] } }
      total[] = reduce add(i in 0..h, j in 0..w, k in 0..4) { y[i, j, k] }
    })";
  ExpectMatches(kText, GetParam(), kPictures);
  ExpectMatches(kText, With(GetParam(), "storage=image"), kPictures);
}

TEST_P(OpenCLImages, AreRefusedBeyondTheLimitBeforeAnythingIsWritten) {
  const Module module = Build(Parse(R"(
    func fill(out first: i32[], out y: u8[h, w, 4] image) {
      first[] = 1
      parallel i in 0..h, j in 0..w, k in 0..4 { y[i, j, k] = 1 }
    })"),
                              GetParam());
  const int64_t limit = ResolveTarget(GetParam()).max_image_side;
  const Tensor first = Tensor::Zeros(kI32, {}, module.device());
  EXPECT_ERROR(module["fill"]({{"first", first}, {"y", Tensor::Empty(kU8, {1, limit + 1, 4})}}),
               fmt::format("an image of {} x 1 texels, and the limit is {}", limit + 1, limit));
  EXPECT_EQ(ValuesOf<int32_t>(first)[0], 0);
  const Tensor widest = Tensor::Empty(kU8, {1, limit, 4});
  module["fill"]({{"y", widest}});
  EXPECT_THAT(ValuesOf<uint8_t>(widest), testing::Each(1));
}

}  // namespace
}  // namespace codegen
