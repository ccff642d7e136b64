#include <gtest/gtest.h>

#include <cmath>

#include "common/environment.h"
#include "interp/run.h"

namespace codegen {
namespace {

using Ints = std::vector<int32_t>;
using Floats = std::vector<float>;

std::vector<Tensor> RunExample(const std::string& name, const Arguments& arguments) {
  return Interpret(ParseFile(SourceDir() / "examples" / (name + ".ir")).functions[0], arguments);
}

TEST(Examples, Matmul) {
  const Tensor c = RunExample("matmul", {{"a", TensorOf<float>({1, 2, 3, 4, 5, 6}, {2, 3})},
                                         {"b", TensorOf<float>({7, 8, 9, 10, 11, 12}, {3, 2})}})[0];
  EXPECT_EQ(c.shape(), (Shape{2, 2}));
  EXPECT_EQ(ValuesOf<float>(c), (Floats{58, 64, 139, 154}));
}

TEST(Examples, Softmax) {
  const Tensor x = TensorOf<float>({1000, 1000, 0, std::log(3.0F)}, {2, 2});
  const Floats y = ValuesOf<float>(RunExample("softmax", {{"x", x}})[0]);
  const Floats expected = {0.5, 0.5, 0.25, 0.75};
  for (size_t i = 0; i < y.size(); ++i) EXPECT_FLOAT_EQ(y[i], expected[i]);
}

TEST(Examples, PaddedStridedConvolution) {
  const Tensor y =
      RunExample("conv2d", {{"x", TensorOf<float>({1, 2, 3, 4, 5, 6, 7, 8, 9}, {1, 1, 3, 3})},
                            {"weight", TensorOf<float>({1, 10, 100, 1000}, {1, 1, 2, 2})},
                            {"stride", 2},
                            {"pad", 1}})[0];
  EXPECT_EQ(ValuesOf<float>(y), (Floats{1000, 3200, 7040, 9865}));
}

TEST(Examples, ArgmaxTakesTheFirstNaNElseTheFirstMaximum) {
  const Tensor x = TensorOf<float>({1, 5, 5, 9, NAN, NAN, -INFINITY, -INFINITY, -INFINITY}, {3, 3});
  EXPECT_EQ(ValuesOf<int32_t>(RunExample("argmax", {{"x", x}})[1]), (Ints{1, 1, 0}));
  EXPECT_EQ(ValuesOf<int32_t>(RunExample("argmax", {{"x", Tensor::Empty(kF32, {1, 0})}})[1]),
            Ints{-1});
}

TEST(Examples, PrefixSums) {
  EXPECT_EQ(ValuesOf<int32_t>(RunExample("prefix_sum", {{"x", TensorOf<uint8_t>({200, 100})}})[0]),
            (Ints{0, 200, 300, 300}));
  EXPECT_EQ(ValuesOf<int32_t>(RunExample("scan", {{"x", TensorOf<int32_t>({3, -1, 4})}})[0]),
            (Ints{3, 2, 6}));
}

TEST(Examples, Histogram) {
  Ints expected(256);
  expected[7] = 3;
  expected[255] = 1;
  EXPECT_EQ(
      ValuesOf<int32_t>(RunExample("histogram", {{"x", TensorOf<uint8_t>({7, 255, 7, 7})}})[0]),
      expected);
}

TEST(Examples, ThreadsMeetAtBarriers) {
  Floats x(100);
  for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i);
  EXPECT_EQ(ValuesOf<float>(RunExample("block_sum", {{"x", TensorOf(x)}})[0]),
            (Floats{2016, 2934}));
}

TEST(Folds, EmptyOnesGiveTheirIdentity) {
  EXPECT_EQ(ValueOf<float>("reduce add(i in 0..0) { f32(i) }"), 0);
  EXPECT_EQ(ValueOf<float>("reduce mul(i in 3..1) { f32(i) }"), 1);
  EXPECT_EQ(ValueOf<float>("reduce max(i in 0..0) { f32(i) }"), -INFINITY);
  EXPECT_EQ(ValueOf<int8_t>("reduce min(i in 0..0) { i8(i) }"), 127);
  EXPECT_EQ(ValueOf<uint16_t>("reduce and(i in 0..0) { u16(i) }"), 0xffff);
}

TEST(Folds, AccumulateWider) {
  EXPECT_EQ(ValueOf<float>("f32(reduce add(i in 0..4096) { f16(1.0) })"), 4096);
  EXPECT_EQ(ValueOf<float>("reduce add(i in 0..3) { select(i == 0, f32(16777216.0), 1.0) }"),
            16777218);
}

TEST(Folds, DependentAxesAndOwnCombiners) {
  EXPECT_EQ(ValueOf<int32_t>("reduce add(i in 0..4, j in 0..i) { i32(10 * i + j) }"), 144);
  const char* text = R"(
    def widen(a: i32, b: i32, c: i32, d: i32) -> (i32, i32) { min(a, c), max(b, d) }
    func f(x: i32[n], out y: i32[2]) {
      let low, high = reduce widen(i in 0..n) identity(1000, -1000) { x[i], x[i] }
      y[0] = low
      y[1] = high
    })";
  EXPECT_EQ(Interpreted<int32_t>(text, {{"x", TensorOf<int32_t>({4, -2, 9, 0})}}), (Ints{-2, 9}));
}

TEST(Control, WhileAndHelpers) {
  const char* text = R"(
    def step(v: i32) -> i32 { if v % 2 == 0 { v / 2 } else { 3 * v + 1 } }
    func collatz(x: i32[n], out y: i32[n]) {
      parallel i in 0..n {
        var v: i32 = x[i]
        var count: i32 = 0
        while v != 1 {
          v = step(v)
          count = count + 1
        }
        y[i] = count
      }
    })";
  EXPECT_EQ(Interpreted<int32_t>(text, {{"x", TensorOf<int32_t>({1, 6, 27})}}), (Ints{0, 8, 111}));
}

TEST(Buffers, ViewsAreLittleEndian) {
  const char* text = R"(
    func f(x: u8[5], out y: u32[2]) {
      view words: u32[2] = x
      y[0] = words[0]
      y[1] = words[1] & 0xff
    })";
  EXPECT_EQ(Interpreted<uint32_t>(text, {{"x", TensorOf<uint8_t>({1, 2, 3, 4, 5})}}),
            (std::vector<uint32_t>{0x04030201, 5}));
}

TEST(Buffers, LayoutsMapIndicesAndZeroTheirPadding) {
  const char* text = R"(
    func f(out y: i32[2, 3] layout (i, j) -> [j / 2, i, j % 2] in [2, 2, 2]) {
      parallel i in 0..2, j in 0..3 { y[i, j] = i32(10 * i + j + 1) }
    })";
  EXPECT_EQ(Interpreted<int32_t>(text, {{"y", TensorOf(Ints(8, -1), {2, 2, 2})}}),
            (Ints{1, 2, 11, 12, 3, 0, 13, 0}));
}

TEST(Buffers, StridedArgumentsAndUnwrittenOutputs) {
  const char* text = "func f(x: i32[n], out y: i32[n + 1]) { for i in 0..n { y[i] = x[i] } }";
  Ints data = {0, 1, 2, 3, 4, 5};
  EXPECT_EQ(Interpreted<int32_t>(text, {{"x", Tensor::Wrap(&data[5], kI32, {3}, {-2})},
                                        {"y", TensorOf(Ints(4, 9))}}),
            (Ints{5, 3, 1, 9}));
}

}  // namespace
}  // namespace codegen
