#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "interp/run.h"

namespace codegen {
namespace {

constexpr float kInf = std::numeric_limits<float>::infinity();

TEST(Integers, Wrap) {
  EXPECT_EQ(ValueOf<uint8_t>("u8(200) + 100"), 44);
  EXPECT_EQ(ValueOf<int8_t>("i8(100) * 3"), 44);
  EXPECT_EQ(ValueOf<int16_t>("abs(i16(-32768))"), -32768);
  EXPECT_EQ(ValueOf<int32_t>("i32(2147483647) + 1"), INT32_MIN);
  EXPECT_EQ(ValueOf<uint64_t>("u64(0) - 1"), UINT64_MAX);
  EXPECT_EQ(ValueOf<int32_t>("i32((u8(200) + 100) / 2)"), 22);
}

TEST(Integers, DivisionFloorsAndIsTotal) {
  EXPECT_EQ(ValueOf<int32_t>("i32(-7) / 2"), -4);
  EXPECT_EQ(ValueOf<int32_t>("i32(-7) % 2"), 1);
  EXPECT_EQ(ValueOf<int32_t>("i32(7) % -2"), -1);
  EXPECT_EQ(ValueOf<int32_t>("trunc_div(i32(-7), 2)"), -3);
  EXPECT_EQ(ValueOf<int32_t>("trunc_mod(i32(-7), 2)"), -1);
  EXPECT_EQ(ValueOf<int32_t>("i32(7) / 0"), 0);
  EXPECT_EQ(ValueOf<uint8_t>("u8(7) % 0"), 0);
  EXPECT_EQ(ValueOf<int32_t>("i32(-2147483648) / -1"), INT32_MIN);
  EXPECT_EQ(ValueOf<int64_t>("i64(-9223372036854775808) / -1"), INT64_MIN);
  EXPECT_EQ(ValueOf<int64_t>("i64(-9223372036854775808) % -1"), 0);
  EXPECT_EQ(ValueOf<uint64_t>("u64(0xffffffffffffffff) / 2"), uint64_t{INT64_MAX});
}

TEST(Integers, OversizedShiftsShiftEveryBitOut) {
  EXPECT_EQ(ValueOf<uint8_t>("u8(129) << 33"), 0);
  EXPECT_EQ(ValueOf<uint8_t>("u8(129) >> 8"), 0);
  EXPECT_EQ(ValueOf<uint8_t>("u8(129) << 1"), 2);
  EXPECT_EQ(ValueOf<int32_t>("i32(-8) >> 32"), -1);
  EXPECT_EQ(ValueOf<int32_t>("i32(8) >> -1"), 0);
  EXPECT_EQ(ValueOf<int64_t>("i64(1) << 64"), 0);
}

TEST(Integers, BitOperations) {
  EXPECT_EQ(ValueOf<uint32_t>("mulhi(u32(0xffffffff), 0xffffffff)"), 0xfffffffe);
  EXPECT_EQ(ValueOf<int8_t>("mulhi(i8(-128), 3)"), -2);
  EXPECT_EQ(ValueOf<uint64_t>("mulhi(u64(0x8000000000000000), 6)"), 3U);
  EXPECT_EQ(ValueOf<int16_t>("popcount(i16(-1))"), 16);
  EXPECT_EQ(ValueOf<uint16_t>("clz(u16(1))"), 15);
  EXPECT_EQ(ValueOf<int32_t>("clz(i32(0))"), 32);
  EXPECT_EQ(ValueOf<uint32_t>("bitcast(u32, f32(-2.0))"), 0xc0000000);
  EXPECT_EQ(ValueOf<uint16_t>("bitcast(u16, f16(1.0))"), 0x3c00);
  EXPECT_TRUE(ValueOf<bool>("u32(0x80000000) > 1"));
}

TEST(Casts, FloatsTruncateAndSaturate) {
  const char* text = "func f(x: f32[n], out y: i8[n]) { parallel i in 0..n { y[i] = i8(x[i]) } }";
  EXPECT_EQ(Interpreted<int8_t>(text, {{"x", TensorOf<float>({-2.9F, 200, -200, kInf, NAN})}}),
            (std::vector<int8_t>{-2, 127, -128, 127, 0}));
  EXPECT_EQ(ValueOf<uint32_t>("u32(f32(-1.5))"), 0U);
  EXPECT_EQ(ValueOf<int64_t>("i64(f32(1e30))"), INT64_MAX);
  EXPECT_EQ(ValueOf<uint64_t>("u64(f64(1e19))"), 10000000000000000000U);
  EXPECT_TRUE(ValueOf<bool>("bool(f32(nan))"));
  EXPECT_FALSE(ValueOf<bool>("bool(f32(-0.0))"));
  EXPECT_TRUE(ValueOf<bool>("bool(i32(256))"));
}

TEST(Casts, NarrowerFloatsRoundToNearestEven) {
  const char* text = R"(
    func f(x: f32[n], out h: f32[n], out b: f32[n]) {
      parallel i in 0..n {
        h[i] = f32(f16(x[i]))
        b[i] = f32(bf16(x[i]))
      }
    })";
  const Tensor x = TensorOf<float>({65519, 65520, 2049, 2051, 257, 259, 0x1p-25F, 0x1.8p-24F});
  const std::vector<Tensor> outputs = Interpret(FirstFunction(text), {{"x", x}});
  EXPECT_EQ(ValuesOf<float>(outputs[0]),
            (std::vector<float>{65504, kInf, 2048, 2052, 257, 259, 0, 0x1p-23F}));
  EXPECT_EQ(ValuesOf<float>(outputs[1]),
            (std::vector<float>{65536, 65536, 2048, 2048, 256, 260, 0x1p-25F, 0x1.8p-24F}));
}

TEST(Casts, RoundOnce) {
  // Just above a tie, by less than the type in between can hold.
  EXPECT_EQ(ValueOf<float>("f32(u64(0x8000008000000001))"), 0x1.000002p63F);
  EXPECT_EQ(ValueOf<float>("f32(f16(f64(2049.0) + 1e-9))"), 2050);
}

TEST(Floats, ExtremesAndNaN) {
  EXPECT_TRUE(std::isnan(ValueOf<float>("max(f32(nan), 2.0)")));
  EXPECT_TRUE(std::isnan(ValueOf<float>("min(f32(2.0), nan)")));
  EXPECT_EQ(ValueOf<float>("fmax(f32(nan), 2.0)"), 2);
  EXPECT_EQ(ValueOf<float>("fmin(f32(2.0), nan)"), 2);
  EXPECT_TRUE(ValueOf<bool>("f32(nan) != nan"));
  EXPECT_FALSE(ValueOf<bool>("f32(nan) >= nan"));
}

TEST(Floats, RoundingAndRemainders) {
  EXPECT_EQ(ValueOf<float>("round(f32(2.5))"), 2);
  EXPECT_EQ(ValueOf<float>("round(f32(-3.5))"), -4);
  EXPECT_TRUE(std::signbit(ValueOf<float>("ceil(f32(-0.5))")));
  EXPECT_EQ(ValueOf<float>("f32(-5.5) % 2.0"), 0.5);
  EXPECT_EQ(ValueOf<float>("fmod(f32(-5.5), 2.0)"), -1.5);
  EXPECT_EQ(ValueOf<float>("f32(f16(2048.0) + 1.0 + 1.0)"), 2048);
  EXPECT_EQ(ValueOf<float>("fma(f32(4097.0), 4097.0, -16785408.0)"), 1);
  EXPECT_EQ(ValueOf<float>("f32(4097.0) * 4097.0 - 16785408.0"), 0);
}

TEST(Floats, MathFunctionsGiveTabulatedValues) {
  const std::pair<const char*, double> table[] = {{"exp(f64(1.0))", 2.718281828459045},
                                                  {"log(f64(10.0))", 2.302585092994046},
                                                  {"sin(f64(1.0))", 0.8414709848078965},
                                                  {"cos(f64(1.0))", 0.5403023058681398},
                                                  {"tanh(f64(0.5))", 0.46211715726000974},
                                                  {"erf(f64(1.0))", 0.8427007929497149},
                                                  {"rsqrt(f64(2.0))", 0.7071067811865476},
                                                  {"atan2(f64(1.0), -1.0)", 2.356194490192345},
                                                  {"pow(f64(-2.0), 3.0)", -8},
                                                  {"log1p(f64(1e-20))", 1e-20}};
  for (const auto& [expr, expected] : table)
    EXPECT_DOUBLE_EQ(ValueOf<double>(expr), expected) << expr;
}

TEST(Lanes, RampsShufflesAndMasks) {
  const char* text = R"(
    func f(x: i32[6], inout y: i32[6]) {
      let at = ramp(4, 1, 4)
      let v = x[at where at < 6] + 100
      y[ramp(0, 1, 4) where at != 5] = shuffle(v, [3, 2, 1, 0])
      y[5] = i32(any(v == 106))
    })";
  EXPECT_EQ(Interpreted<int32_t>(text, {{"x", TensorOf<int32_t>({1, 2, 3, 4, 5, 6})},
                                        {"y", TensorOf<int32_t>({9, 9, 9, 9, 9, 9})}}),
            (std::vector<int32_t>{100, 9, 106, 105, 9, 1}));
}

}  // namespace
}  // namespace codegen
