// How work that does not fit one fragment shader becomes several.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "common/tensors.h"
#include "fragments/launches.h"

namespace codegen {
namespace {

using testing::ElementsAre;

class Passes : public TargetTest {
 protected:
  static int64_t Launches(std::string_view text, const Sizes& sizes) {
    return CheckAndCountLaunches(text, ResolveTarget(GetParam()), sizes);
  }
};
CODEGEN_INSTANTIATE_FOR_TARGETS(Passes, FragmentTargets());

TEST_P(Passes, AContractionAndItsEpilogueAreOne) {
  constexpr std::string_view kDense = R"(
func dense(a: i32[m, k], b: i32[k, n], bias: i32[n], out y: i32[m, n]) {
  parallel i in 0..m, j in 0..n { y[i, j] = max(reduce add(p in 0..k) { a[i, p] * b[p, j] } + bias[j], 0) }
})";
  EXPECT_EQ(Launches(kDense, {{"m", 5}, {"k", 9}, {"n", 8}}), 1);
  EXPECT_EQ(Launches(kDense, {{"m", 5}, {"k", 9}, {"n", 7}}), 1);
}

TEST_P(Passes, RowStatisticsComeBeforeTheRows) {
  constexpr std::string_view kCentre = R"(
func centre(x: i32[n, c], out y: i32[n, c]) {
  parallel i in 0..n {
    let most = reduce max(j in 0..c) { x[i, j] }
    let sum = reduce add(j in 0..c) { x[i, j] - most }
    parallel j in 0..c { y[i, j] = (x[i, j] - most) ^ sum }
  }
})";
  EXPECT_EQ(Launches(kCentre, {{"n", 9}, {"c", 30}}), 2);
}

TEST_P(Passes, ALongReduceIsATree) {
  constexpr std::string_view kSum =
      "func sum(x: i32[n], out y: i32[]) { y = reduce add(i in 0..n) { x[i] } }";
  EXPECT_EQ(Launches(kSum, {{"n", 200}}), 1);
  EXPECT_EQ(Launches(kSum, {{"n", 300}}), 2);
  // 3,128 pieces, then 196, then 16, then one.
  EXPECT_EQ(Launches(kSum, {{"n", 100003}}), 4);
}

TEST_P(Passes, ATreeKeepsTheFirstOfEqualMaxima) {
  const Module module = Build(Parse(R"(
func find(x: i32[n], out at: i32[]) {
  let most, position = reduce argmax(i in 0..n) { x[i], i }
  at = i32(position)
})"),
                              GetParam());
  std::vector<int32_t> x(20001);
  x[777] = x[778] = x[1900] = x[20000] = 5;
  EXPECT_THAT(ValuesOf<int32_t>(module["find"]({{"x", TensorOf(x)}})[0]), ElementsAre(777));
}

TEST_P(Passes, AScanKeepsTheOrderOfItsTerms) {
  constexpr std::string_view kAffine = R"(
def compose(a: u32, b: u32, c: u32, d: u32) -> (u32, u32) { a * c, b * c + d }
func affine(x: u32[n], out y: u32[n]) {
  scan compose(i in 0..n) identity(1, 0) { x[i] | 1, x[i] } as scale, shift { y[i] = scale ^ shift }
})";
  EXPECT_LE(Launches(kAffine, {{"n", 4500}}), 8);
}

TEST_P(Passes, AnInoutIsReadFromOneTextureAndDrawnToAnother) {
  const Module module = Build(Parse(R"(
func fibonacci(steps: index, inout x: i32[2, n]) {
  for step in 0..steps {
    parallel i in 0..n { x[step % 2, i] = x[0, i] + x[1, i] }
  }
})"),
                              GetParam());
  const Tensor x = TensorOf<int32_t>({0, 0, 2, 1, 2, 1}, {2, 3}).CopyTo(module.device());
  module["fibonacci"]({{"steps", 6}, {"x", x}});
  module["fibonacci"]({{"steps", 3}, {"x", x}});
  EXPECT_THAT(ValuesOf<int32_t>(x), ElementsAre(55, 110, 123, 34, 68, 76));
}

TEST_P(Passes, WhatIsNotStoredIsCopiedThrough) {
  const Module module = Build(Parse(R"(
func every_third(x: i32[n], out y: i32[m]) where 3 * n <= m {
  parallel i in 0..n { if x[i] > 0 { y[3 * i + 1] = x[i] } }
})"),
                              GetParam());
  const Tensor y = TensorOf<int32_t>({10, 11, 12, 13, 14, 15, 16, 17, 18, 19});
  module["every_third"]({{"x", TensorOf<int32_t>({1, -2, 3})}, {"y", y}});
  EXPECT_THAT(ValuesOf<int32_t>(y), ElementsAre(10, 1, 12, 13, 14, 15, 16, 3, 18, 19));
}

TEST_P(Passes, OutputsOfOneShapeShareADrawUpToTheRenderTargets) {
  const auto with_outputs = [](int count) {
    std::string params;
    std::string stores;
    for (int i = 0; i < count; ++i) {
      const char* type = std::array{"i32", "u8", "f32"}[i % 3];
      params += fmt::format(", out y{}: {}[n]", i, type);
      stores += fmt::format("y{0}[i] = {1}(x[i] + {0})\n", i, type);
    }
    return fmt::format("func f(x: i32[n]{}) {{ parallel i in 0..n {{\n{}}} }}", params, stores);
  };
  const int limit = ResolveTarget(GetParam()).max_texture_outputs;
  ASSERT_GE(limit, 3);
  EXPECT_EQ(Launches(with_outputs(limit), {{"n", 21}}), 1);
  EXPECT_EQ(Launches(with_outputs(limit + 1), {{"n", 21}}), 2);
}

}  // namespace
}  // namespace codegen
