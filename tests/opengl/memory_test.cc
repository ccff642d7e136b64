// Tensors as textures: their formats, their folding, and their changes of form.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "common/expect.h"
#include "common/tensors.h"
#include "opengl/shader_targets.h"

namespace codegen {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// The elements in one row, and in one layer, of a folded texture.
constexpr int64_t kRow = 4096;
constexpr int64_t kLayer = kRow * 1024;

std::vector<int32_t> Counting(int64_t size) {
  std::vector<int32_t> values(size);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

using Textures = TargetTest;
CODEGEN_INSTANTIATE_FOR_TARGETS(Textures, ShaderTargets());

TEST_P(Textures, HoldEveryTypeButF64) {
  for (const DataType type : kTensorTypes) {
    const std::string text = fmt::format(
        "func reverse(x: {0}[n], out y: {0}[n]) {{ parallel i in 0..n {{ y[i] = x[n - 1 - i] }} }}",
        type.ToString());
    if (type != kF64) {
      ExpectMatches(text, GetParam(), {{{"n", 3}}, {{"n", kRow + 5}}});
    } else {
      EXPECT_THAT([&] { Build(Parse(text), GetParam()); },
                  ThrowsMessage<UnsupportedError>(HasSubstr("f64")));
    }
  }
}

TEST_P(Textures, LargeTensorsSpanLayers) {
  const Module module = Build(Parse(R"(
func reverse(x: i32[n], out y: i32[n]) { parallel i in 0..n { y[i] = x[n - 1 - i] } }
func bump(m: index, inout y: i32[n]) { parallel i in 0..m { y[i] = y[i] + 1 } })"),
                              GetParam());
  const int64_t n = kLayer + kRow + 7;
  const Tensor y = module["reverse"]({{"x", TensorOf(Counting(n))}})[0];
  module["bump"]({{"m", kLayer + 2}, {"y", y}});
  const std::vector<int32_t> values = ValuesOf<int32_t>(y);
  for (int64_t i = 0; i < n; ++i) ASSERT_EQ(values[i], n - 1 - i + (i < kLayer + 2)) << i;
}

TEST_P(Textures, WhatIsNotWrittenStays) {
  constexpr std::string_view kPartial = R"(
func head(x: f32[m], out y: f32[n]) where m <= n { parallel i in 0..m { y[i] = x[i] } }
func head_in_place(x: u8[m], inout y: u8[n]) where m <= n {
  parallel i in 0..m { y[i] = y[i] + x[i] }
}
func odd(x: i16[n], out y: i16[n]) { parallel i in 0..n / 2 { y[2 * i + 1] = x[i] } }
func positive(x: i32[n], out y: i32[n]) { parallel i in 0..n { if x[i] > 0 { y[i] = x[i] } } })";
  ExpectMatches(kPartial, GetParam(),
                {{{"m", 2}, {"n", 7}},
                 {{"m", kRow + 2}, {"n", 5 * kRow + 1}},
                 {{"m", 4 * kRow + 3}, {"n", 5 * kRow + 1}}});
}

TEST_P(Textures, MoreTensorsThanOneShaderCanBind) {
  std::string params;
  std::string sum = "0";
  std::string stores;
  for (int i = 0; i < 40; ++i) {
    params += fmt::format("x{}: i32[n], ", i);
    sum += fmt::format(" + x{}[i] * {}", i, i + 1);
  }
  for (int i = 0; i < 10; ++i) {
    params += fmt::format("{}out y{}: i32[n]", i > 0 ? ", " : "", i);
    stores += fmt::format("y{0}[i] = sum ^ {0}\n", i);
  }
  const std::string text = fmt::format("func f({}) {{ parallel i in 0..n {{\nlet sum = {}\n{}}} }}",
                                       params, sum, stores);
  const Target target = ResolveTarget(GetParam());
  if (target.fragments == FragmentUse::kNever && target.max_buffers < 50) {
    EXPECT_THAT([&] { Build(Parse(text), target); },
                testing::ThrowsMessage<UnsupportedError>(testing::HasSubstr("needs 50 buffers")));
  } else {
    ExpectMatches(text, GetParam(), {{{"n", 9}}});
  }
}

TEST_P(Textures, ImagesOfEveryKindOfElement) {
  for (const char* type : {"u8", "i8", "u16", "i32", "f16", "f32"}) {
    ExpectMatches(fmt::format(R"(
func turn(a: {0}[h, w, 4] image, out b: {0}[w, h, 4] image) {{
  parallel y in 0..h, x in 0..w, c in 0..4 {{ b[x, y, c] = a[y, x, 3 - c] }}
}})",
                              type),
                  GetParam(), {{{"h", 0}, {"w", 3}}, {{"h", 5}, {"w", 19}}});
  }
}

TEST_P(Textures, AFaultInAnyTexelIsRaisedOnce) {
  const Function gather = Build(Parse(R"(
func gather(table: i32[m], ids: i32[n], out y: i32[n]) {
  parallel i in 0..n { y[i] = table[index(ids[i])] }
})"),
                                GetParam())["gather"];
  const int64_t n = 2 * kRow + 9;
  const auto run = [&](const std::vector<int32_t>& ids) {
    return ValuesOf<int32_t>(gather({{"table", TensorOf(Counting(n))}, {"ids", TensorOf(ids)}})[0]);
  };
  for (const int64_t place : {int64_t{0}, kRow + 1, n - 1}) {
    std::vector<int32_t> ids = Counting(n);
    ids[place] = -1;
    EXPECT_THAT([&] { run(ids); }, ThrowsMessage<Error>(HasSubstr("table"))) << place;
    // The shorter launch must not see the code that the longer one left.
    EXPECT_THAT(run({4, 2}), ElementsAre(4, 2));
  }
}

TEST_P(Textures, AnyThreadMayLaunch) {
  const Function add = Build(Parse("func add(k: i32, inout y: i32[n]) {\n"
                                   "  parallel i in 0..n { y[i] = y[i] + k }\n}"),
                             GetParam())["add"];
  std::vector<std::jthread> threads;
  for (int k = 1; k <= 4; ++k) {
    threads.emplace_back([&, k] {
      const Tensor y = TensorOf<int32_t>({0, 1}).CopyTo(OpenDevice(GetParam()));
      for (int i = 0; i < 20; ++i) add({{"k", k}, {"y", y}});
      EXPECT_THAT(ValuesOf<int32_t>(y), ElementsAre(20 * k, 20 * k + 1));
    });
  }
}

TEST(ComputeShaders, AMaskedLaneMayHaveAConstantIndexOutOfRange) {
  ExpectMatches(R"(
func shift(x: u64[5], out y: u64[n, 8]) {
  parallel i in 0..n on group.x, j in 0..8 vectorized {
    alloc own: u64[2]
    for k in 0..2 unrolled { own[k] = x[k] }
    let before = if j >= 3 { x[j - 3] } else { 7 }
    y[i, j] = before + (if j + i < 2 { own[j] } else { 1 })
  }
})",
                "opengl:stage=compute");
}

TEST(ComputeShaders, ShareTensorsWithFragmentShaders) {
  const Program program = Parse(R"(
func twice(inout y: i32[n]) { parallel i in 0..n { y[i] = y[i] * 2 } }
func bump(inout y: i32[n]) { parallel i in 0..n { atomic add(y[i / 2], 1) } })");
  const Module module = Build(program, "opengl");
  EXPECT_THAT(module.source(),
              testing::AllOf(HasSubstr("fragment shader twice"), HasSubstr("compute shader bump")));
  const Tensor y = TensorOf<int32_t>({1, 2, 3, 4, 5}).CopyTo(module.device());
  for (const char* name : {"twice", "bump", "twice", "twice", "bump"}) module[name]({{"y", y}});
  EXPECT_THAT(ValuesOf<int32_t>(y), ElementsAre(18, 26, 29, 32, 40));
}

}  // namespace
}  // namespace codegen
