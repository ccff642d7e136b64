// A bound must admit all that a target may do, and little else.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "codegen/testing/check.h"
#include "interp/run.h"

namespace codegen {
namespace {

using Floats = std::vector<float>;

// For an expression over x[0], x[1], ...
Reference BoundsOf(const std::string& type, const std::string& expr, const Floats& x,
                   bool flushes = false) {
  const std::string text = "func f(x: f32[n], out y: " + type + "[1]) { y[0] = " + expr + " }";
  return InterpretWithBounds(FirstFunction(text), {{"x", TensorOf(x)}},
                             {.flushes_denormals = flushes});
}

template <typename T>
bool Admits(const Reference& reference, T value) {
  return Compare(reference, {TensorOf<T>({value})}).passed();
}

float Step(float x, int ulps) {
  for (int i = 0; i < std::abs(ulps); ++i) x = std::nextafter(x, ulps < 0 ? -INFINITY : INFINITY);
  return x;
}

TEST(Bounds, OneRoundedOperationIsExact) {
  const Reference sum = BoundsOf("f32", "x[0] + x[1]", {0.1F, 0.7F});
  EXPECT_TRUE(Admits(sum, 0.1F + 0.7F));
  EXPECT_FALSE(Admits(sum, Step(0.1F + 0.7F, 1)));
  EXPECT_FALSE(Admits(sum, NAN));
  EXPECT_FALSE(Admits(BoundsOf("f32", "-x[0]", {0}), 0.0F));
}

TEST(Bounds, FusingIsAllowedOutsideExactRegions) {
  const Floats x = {4097, -16785408};
  EXPECT_TRUE(Admits(BoundsOf("f32", "x[0] * x[0] + x[1]", x), 0.0F));
  EXPECT_TRUE(Admits(BoundsOf("f32", "x[0] * x[0] + x[1]", x), 1.0F));
  EXPECT_FALSE(Admits(BoundsOf("f32", "x[0] * x[0] + x[1]", x), 3.0F));
  EXPECT_FALSE(Admits(BoundsOf("f32", "exact(x[0] * x[0] + x[1])", x), 1.0F));
  EXPECT_TRUE(Admits(BoundsOf("f32", "x[0] / x[1]", {1, 3}), Step(1.0F / 3, 2)));
  EXPECT_FALSE(Admits(BoundsOf("f32", "exact(x[0] / x[1])", {1, 3}), Step(1.0F / 3, 1)));
}

TEST(Bounds, AProductThatOverflowsAloneNeedNotWhenFused) {
  const Floats x = {0x1p127F, -1, 0x1p127F, 2.5F};
  const float fused = std::fma(x[2], x[3], x[0] * x[1]);
  ASSERT_EQ(fused, 0x1.8p127F);
  for (const char* sum : {"x[0] * x[1] + x[2] * x[3]", "fma(x[2], x[3], x[0] * x[1])",
                          "reduce add(i in 0..2) { x[2 * i] * x[2 * i + 1] }"}) {
    SCOPED_TRACE(sum);
    const Reference reference = BoundsOf("f32", sum, x);
    EXPECT_TRUE(Admits(reference, fused));
    EXPECT_TRUE(Admits(reference, INFINITY));
    EXPECT_FALSE(Admits(reference, -INFINITY));
    EXPECT_FALSE(Admits(reference, NAN));
    // An infinite factor gives an infinity however it is added.
    EXPECT_FALSE(Admits(BoundsOf("f32", sum, {x[0], x[1], INFINITY, x[3]}), fused));
  }
}

TEST(Bounds, ATinyTermBreaksTheTieOfAFusedProduct) {
  for (const float term : {0x1p-100F, -0x1p-100F}) {
    const Floats x = {Step(1, 1), 3, term};
    const Reference reference = BoundsOf("f32", "x[0] * x[1] + x[2]", x);
    EXPECT_TRUE(Admits(reference, std::fma(x[0], x[1], x[2])));
    EXPECT_FALSE(Admits(reference, Step(x[0] * x[1], 2)));
    EXPECT_FALSE(Admits(reference, Step(x[0] * x[1], -2)));
  }
}

TEST(Bounds, MathFunctionsHaveTheirDocumentedUlps) {
  const Reference reference = BoundsOf("f32", "exp(x[0])", {1});
  EXPECT_TRUE(Admits(reference, Step(2.7182817F, 3)));
  EXPECT_FALSE(Admits(reference, Step(2.7182817F, 5)));
  EXPECT_FALSE(Admits(reference, Step(2.7182817F, -5)));
}

TEST(Bounds, ADiscreteResultMayDifferOnlyAtItsThreshold) {
  EXPECT_TRUE(Admits(BoundsOf("i32", "i32(x[0] / x[1])", {6, 3}), 1));
  EXPECT_FALSE(Admits(BoundsOf("i32", "i32(x[0] / x[1])", {6, 3}), 3));
  EXPECT_FALSE(Admits(BoundsOf("i32", "i32(x[0] / x[1])", {7, 3}), 1));
  const char* branch = "if x[0] / x[1] < 2.0 { 10 } else { 11 }";
  EXPECT_TRUE(Admits(BoundsOf("i32", branch, {6, 3}), 10));
  EXPECT_TRUE(Admits(BoundsOf("i32", branch, {6, 3}), 11));
  EXPECT_FALSE(Admits(BoundsOf("i32", branch, {7, 3}), 10));
}

TEST(Bounds, DenormalsFlushOnlyWhereATargetSaysSo) {
  const Floats x = {0x1p-130F, 0x1p100F};
  EXPECT_FALSE(Admits(BoundsOf("f32", "x[0] * x[1]", x), 0.0F));
  EXPECT_TRUE(Admits(BoundsOf("f32", "x[0] * x[1]", x, true), 0.0F));
  EXPECT_FALSE(Admits(BoundsOf("f32", "x[0]", x, true), 0.0F));
}

TEST(Bounds, ASumMayTakeAnyOrderButNotDropATerm) {
  std::mt19937 random(1);
  Floats x(300);
  for (float& term : x) term = static_cast<float>(random() % 20000) / 9973 - 1;
  x.back() = 0.01F;
  const Reference reference = BoundsOf("f32", "reduce add(i in 0..n) { x[i] }", x);
  EXPECT_FALSE(Admits(reference, std::accumulate(x.begin(), x.end() - 1, 0.0F)));
  std::ranges::sort(x);
  for (int i = 0; i < 50; ++i) {
    EXPECT_TRUE(Admits(reference, std::accumulate(x.begin(), x.end(), 0.0F)));
    std::shuffle(x.begin(), x.end(), random);
  }
}

TEST(Bounds, ASumOfAMillionSmallIntegersIsExact) {
  const Reference reference = BoundsOf("f32", "reduce add(i in 0..n) { x[i] }", Floats(1 << 20, 3));
  EXPECT_TRUE(Admits(reference, 3145728.0F));
  EXPECT_FALSE(Admits(reference, Step(3145728, 1)));
}

TEST(Sampling, KeepsTheEdgesAndChecksWhatItKeeps) {
  const LoweredFunc func = FirstFunction(R"(
    func f(out y: i32[300, 300]) {
      parallel i in 0..300, j in 0..300 { y[i, j] = reduce add(k in 0..100) { i32(i + j) } }
    })");
  const Reference reference = InterpretWithBounds(func, {}, {.sample_steps = 1000000});
  EXPECT_TRUE(reference.sampled);
  std::vector<int32_t> y(90000);
  for (int i = 0; i < 90000; ++i) y[i] = 100 * (i / 300 + i % 300);
  const CheckReport report = Compare(reference, {TensorOf(y, {300, 300})});
  EXPECT_TRUE(report.passed()) << report.failure;
  EXPECT_GT(report.compared, 1000);
  EXPECT_LT(report.compared, 9000);
  for (const int corner : {0, 299, 89700, 89999}) ++y[corner];
  EXPECT_EQ(Compare(reference, {TensorOf(y, {300, 300})}).mismatches, 4);
}

}  // namespace
}  // namespace codegen
