#include <cmath>
#include <locale>

#include "pitfalls/pitfall.h"

namespace codegen {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::IsNan;

class Numbers : public PitfallTest {};

TEST_P(Numbers, InfinityAndNaNLiterals) {
  const char* text = R"(
    func f(x: f32[3], h: f16[3], out same: bool[3], out same_half: bool[3], out y: f32[2],
           out half: f16[2]) {
      parallel i in 0..3 {
        same[i] = x[i] == inf
        same_half[i] = h[i] == inf
      }
      parallel i in 0..2 {
        y[i] = if i == 0 { -inf } else { nan }
        half[i] = if i == 0 { -inf } else { nan }
      }
    })";
  const std::vector<Tensor> outputs = Call(
      text, {{"x", TensorOf<float>({kInf, 1, -kInf})}, {"h", FloatTensor(kF16, {kInf, 1, -kInf})}});
  for (const int i : {0, 1}) {
    EXPECT_EQ(ValuesOf<bool>(outputs[i]), (std::vector{true, false, false}));
    EXPECT_THAT(FloatsOf(outputs[i + 2]), ElementsAre(-kInf, IsNan()));
  }
}

TEST_P(Numbers, FloatLiteralsKeepEveryDigit) {
  EXPECT_EQ(Result<float>("func f(x: f32, out y: f32[]) { y[] = x * 1.00000012 }", {{"x", 1}}),
            Floats{0x1.000002p0F});
  const char* wide = R"(
    func f(x: f64, out y: f64[2]) {
      y[0] = x * 1.0000000000000002
      y[1] = x * 1e-30
    })";
  if (IsInterpreter() || target().HasType(kF64)) {
    EXPECT_EQ(Result<double>(wide, {{"x", 1}}), (std::vector{0x1.0000000000001p0, 1e-30}));
  } else {
    EXPECT_THROW(Compile(wide), UnsupportedError);
  }
}

// While it lives, C++ streams write 10.000,25.
class CommaLocale {
 public:
  CommaLocale() : previous_(std::locale::global(std::locale(std::locale(), new Punctuation))) {}
  ~CommaLocale() { std::locale::global(previous_); }

 private:
  struct Punctuation : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };

  std::locale previous_;
};

TEST_P(Numbers, PrintingIgnoresTheLocale) {
  const char* text = R"(
    func f(x: f32[10000], out y: f32[10000]) {
      parallel i in 0..10000 { y[i] = max(x[i], 0.25) }
    })";
  const std::string source = Emit(Parse(text), target());
  const CommaLocale locale;
  EXPECT_EQ(Emit(Parse(text), target()), source);
  EXPECT_EQ(Result<float>(text, {{"x", Tensor::Zeros(kF32, {10000})}}), Floats(10000, 0.25));
}

TEST_P(Numbers, MostNegativeLiteralsKeepTheirTypes) {
  const Program program = Parse(R"(
    func f(a: i32[1], b: i64[1], out y: i32[], out z: i64[]) {
      y[] = max(a[0], -2147483648) + i32(a[0] == -2147483648)
      z[] = max(b[0], -9223372036854775808) + i64(b[0] == -9223372036854775808)
    })");
  const Function function = Compile(Print(program));
  std::vector<Tensor> outputs =
      function({{"a", TensorOf<int32_t>({-5})}, {"b", TensorOf<int64_t>({-5})}});
  EXPECT_EQ(ValuesOf<int32_t>(outputs[0])[0], -5);
  EXPECT_EQ(ValuesOf<int64_t>(outputs[1])[0], -5);
  outputs =
      function({{"a", TensorOf<int32_t>({INT32_MIN})}, {"b", TensorOf<int64_t>({INT64_MIN})}});
  EXPECT_EQ(ValuesOf<int32_t>(outputs[0])[0], INT32_MIN + 1);
  EXPECT_EQ(ValuesOf<int64_t>(outputs[1])[0], INT64_MIN + 1);
}

TEST_P(Numbers, MostNegativeIntegerOverMinusOneWraps) {
  const char* text = R"(
    func f(a: i32, b: i32, out y: i32[8]) {
      y[0] = a / b
      y[1] = a % b
      y[2] = trunc_div(a, b)
      y[3] = trunc_mod(a, b)
      y[4] = i32(-2147483648) / -1
      y[5] = i32(-2147483648) % -1
      y[6] = a / (b + 1)
      y[7] = a % (b + 1)
    })";
  EXPECT_EQ(Result<int32_t>(text, {{"a", INT32_MIN}, {"b", -1}}),
            (Ints{INT32_MIN, 0, INT32_MIN, 0, INT32_MIN, 0, 0, 0}));
}

TEST_P(Numbers, FlooringIdentitiesAreNotAppliedToTruncation) {
  const char* text = R"(
    func f(x: index, v: i32, out y: i32[4]) {
      y[0] = i32(trunc_div(6 * x + 1, 3))
      y[1] = i32((6 * x + 1) / 3)
      y[2] = trunc_div(6 * v + 1, 3)
      y[3] = (6 * v + 1) / 3
    })";
  EXPECT_EQ(Result<int32_t>(text, {{"x", -1}, {"v", -1}}), (Ints{-1, -2, -1, -2}));
}

TEST_P(Numbers, ExtremesPropagateNaNFromEitherSide) {
  const char* text = R"(
    func f(x: f32[3], out y: f32[7], out z: f32[3]) {
      y[0] = max(x[1], 2.0)
      y[1] = max(2.0, x[1])
      y[2] = min(x[1], x[0])
      y[3] = min(x[0], x[1])
      y[4] = max(f32(nan), 2.0)
      y[5] = max(f32(2.0), nan)
      y[6] = reduce max(i in 0..3) { x[i] }
      z[0] = fmax(x[1], 2.0)
      z[1] = fmax(2.0, x[1])
      z[2] = fmin(f32(nan), 2.0)
    })";
  const std::vector<Tensor> outputs = Call(text, {{"x", TensorOf<float>({1, kNan, 3})}});
  EXPECT_THAT(FloatsOf(outputs[0]), Each(IsNan()));
  EXPECT_EQ(ValuesOf<float>(outputs[1]), Floats(3, 2));
}

TEST_P(Numbers, CastsToIntegersSaturate) {
  const char* text = R"(
    func f(x: f32[n], out y: i8[n], out z: i32[n], out folded: i8[3]) {
      parallel i in 0..n {
        y[i] = i8(x[i])
        z[i] = i32(x[i])
      }
      folded[0] = i8(f32(200.0))
      folded[1] = i8(f32(-inf))
      folded[2] = i8(f32(nan))
    })";
  const std::vector<Tensor> outputs =
      Call(text, {{"x", TensorOf<float>({-2.9F, 200, -200, kInf, kNan})}});
  EXPECT_EQ(ValuesOf<int8_t>(outputs[0]), (std::vector<int8_t>{-2, 127, -128, 127, 0}));
  EXPECT_EQ(ValuesOf<int32_t>(outputs[1]), (Ints{-2, 200, -200, INT32_MAX, 0}));
  EXPECT_EQ(ValuesOf<int8_t>(outputs[2]), (std::vector<int8_t>{127, -128, 0}));
}

TEST_P(Numbers, HalvesRoundToNearestEvenAndOverflowToInfinity) {
  const char* text = R"(
    func f(x: f32[n], z: f32[m], out h: f16[n], out b: bf16[m]) {
      parallel i in 0..n { h[i] = f16(x[i]) }
      parallel i in 0..m { b[i] = bf16(z[i]) }
    })";
  const std::vector<Tensor> outputs =
      Call(text, {{"x", TensorOf<float>({65504, 65519, 65520, 70000, -1e9, 2049, 2051})},
                  {"z", TensorOf<float>({257, 259, kNan})}});
  EXPECT_EQ(FloatsOf(outputs[0]),
            (std::vector<double>{65504, 65504, kInf, kInf, -kInf, 2048, 2052}));
  EXPECT_THAT(FloatsOf(outputs[1]), ElementsAre(256, 260, IsNan()));
}

TEST_P(Numbers, NarrowIntegersAndBoolsAreNotPromoted) {
  const char* text = R"(
    func f(a: u8[1], b: u8, p: bool, out y: i32[5]) {
      y[0] = i32(a[0] + b)
      y[1] = i32((a[0] + b) / 2)
      y[2] = i32(a[0] + b < 50)
      y[3] = i32(!p)
      y[4] = i32(u8(200) + 100)
    })";
  EXPECT_EQ(Result<int32_t>(text, {{"a", TensorOf<uint8_t>({200})}, {"b", 100}, {"p", 1}}),
            (Ints{44, 22, 1, 0, 44}));
}

TEST_P(Numbers, OversizedShiftsShiftEveryBitOut) {
  const char* text = R"(
    func f(a: u8, b: i32, count: u8, out y: i32[6]) {
      y[0] = i32(a << (count + 1))
      y[1] = i32(a >> count)
      y[2] = b >> i32(count)
      y[3] = b << i32(count)
      y[4] = i32(u8(129) << 33)
      y[5] = i32(-8) >> 32
    })";
  EXPECT_EQ(Result<int32_t>(text, {{"a", 129}, {"b", -8}, {"count", 32}}),
            (Ints{0, 0, -1, 0, 0, -1}));
}

TEST_P(Numbers, LanesWrapUnderMod) {
  const char* text = R"(
    func f(t: index, out y: i32[4]) {
      parallel k in 0..4 vectorized { y[k] = i32((2 * t + k) % 6) }
    })";
  EXPECT_EQ(Result<int32_t>(text, {{"t", 2}}), (Ints{4, 5, 0, 1}));
}

TEST_P(Numbers, ATrueLaneIsOne) {
  const char* text = R"(
    func f(x: f32[4], out y: i32[4], out z: u8[4]) {
      parallel k in 0..4 vectorized {
        y[k] = i32(x[k] > 0.0)
        z[k] = select(x[k] > 0.0, u8(7), u8(9))
      }
    })";
  const std::vector<Tensor> outputs = Call(text, {{"x", TensorOf<float>({1, -1, 2, -2})}});
  EXPECT_EQ(ValuesOf<int32_t>(outputs[0]), (Ints{1, 0, 1, 0}));
  EXPECT_EQ(ValuesOf<uint8_t>(outputs[1]), (std::vector<uint8_t>{7, 9, 7, 9}));
}

CODEGEN_INSTANTIATE_FOR_TARGETS(Numbers, InterpreterAndTargets());

}  // namespace
}  // namespace codegen
