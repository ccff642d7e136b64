// What GLSL compilers are known to get wrong, with the values that the IR defines.

#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "common/expect.h"
#include "common/tensors.h"
#include "opengl/shader_targets.h"

namespace codegen {
namespace {

using testing::ElementsAre;
using testing::FloatEq;
using testing::IsNan;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInf = std::numeric_limits<float>::infinity();

class Arithmetic : public TargetTest {
 protected:
  // `formula` of `a` and `b`, for each pair of elements.
  template <typename T, typename Result = T>
  static std::vector<Result> Apply(const std::string& formula, const std::vector<T>& a,
                                   std::vector<T> b = {}) {
    b.resize(a.size());
    const std::string type = TypeOf<T>().ToString();
    const Program program = Parse("func f(as_: " + type + "[n], bs: " + type +
                                  "[n], out y: " + TypeOf<Result>().ToString() +
                                  "[n]) {\n parallel i in 0..n {\n let a = as_[i]\n" +
                                  " let b = bs[i]\n y[i] = " + formula + "\n}\n}");
    return ValuesOf<Result>(
        Build(program, GetParam())["f"]({{"as_", TensorOf(a)}, {"bs", TensorOf(b)}})[0]);
  }
};
CODEGEN_INSTANTIATE_FOR_TARGETS(Arithmetic, ShaderTargets());

TEST_P(Arithmetic, RemaindersOfNegativeNumbers) {
  const std::vector<int32_t> a = {-7, -7, 7, -7, 7};
  const std::vector<int32_t> b = {3, 4, -3, -3, 0};
  EXPECT_THAT(Apply("a % b", a, b), ElementsAre(2, 1, -2, -1, 0));
  EXPECT_THAT(Apply("trunc_mod(a, b)", a, b), ElementsAre(-1, -3, 1, -1, 0));
  EXPECT_THAT(Apply("a / b", a, b), ElementsAre(-3, -2, -3, 2, 0));
  EXPECT_THAT(Apply("trunc_mod(a, 3)", a), ElementsAre(-1, -1, 1, -1, 1));
}

// The truncated remainder is a denormal, which a driver may flush. The floored one is not.
TEST_P(Arithmetic, AFlooredRemainderDoesNotPassThroughADenormal) {
  EXPECT_THAT(Apply<float>("a % b", {-0x1.000002p-110F, -0x1p-100F}, {0x1p-110F, 0x1p-110F}),
              ElementsAre(0x1.fffffcp-111F, 0));
  // A denormal dividend is either kept or taken for zero throughout.
  EXPECT_THAT(Apply<float>("a % b", {-0x1p-127F}, {0x1p-120F}),
              ElementsAre(testing::AnyOf(0x1.fcp-121F, 0)));
}

TEST_P(Arithmetic, AConstantOfAllOnesIsNotMinusOneInAWideProduct) {
  EXPECT_THAT(Apply<uint32_t>("mulhi(a, 0xffffffff)", {5, 0, 1}), ElementsAre(4, 0, 0));
  EXPECT_THAT(Apply<uint64_t>("a * 0x7fffffffffffffff", {6}), ElementsAre(0xfffffffffffffffa));
}

TEST_P(Arithmetic, NarrowOutputsWrapAndDoNotSaturate) {
  EXPECT_THAT(Apply<uint8_t>("a + b", {200, 255}, {100, 1}), ElementsAre(44, 0));
  EXPECT_THAT(Apply<int8_t>("a + b", {100, -128}, {100, -1}), ElementsAre(-56, 127));
  EXPECT_THAT((Apply<int32_t, uint16_t>("u16(a)", {70000, -1})), ElementsAre(4464, 65535));
  EXPECT_THAT((Apply<int32_t, int16_t>("i16(a)", {40000, -40000})), ElementsAre(-25536, 25536));
}

TEST_P(Arithmetic, NanSurvivesAlgebra) {
  EXPECT_THAT(Apply<float>("a * 0.0", {kNan, kInf, 2}), ElementsAre(IsNan(), IsNan(), 0));
  EXPECT_THAT(Apply<float>("a - a", {kNan, kInf, 2}), ElementsAre(IsNan(), IsNan(), 0));
  EXPECT_THAT(Apply<float>("0.0 / a", {kNan, 0, 2}), ElementsAre(IsNan(), IsNan(), 0));
  EXPECT_THAT(Apply<float>("a / a", {kInf, 0, 2}), ElementsAre(IsNan(), IsNan(), FloatEq(1)));
  EXPECT_THAT(Apply<float>("a + -a", {kNan, kInf, 2}), ElementsAre(IsNan(), IsNan(), 0));
  EXPECT_THAT(Apply<float>("f32(a == a)", {kNan, kInf}), ElementsAre(0, 1));
  EXPECT_THAT(Apply<float>("f32(!(a < b))", {kNan, 1}, {1, 2}), ElementsAre(1, 0));
}

TEST_P(Arithmetic, SumsAreNotReassociated) {
  EXPECT_THAT(Apply<float>("(a + b) - b", {1, 3}, {1e8, 1}), ElementsAre(0, 3));
  EXPECT_THAT(Apply<float>("(a + 1e8) - 1e8", {1, 16}), ElementsAre(0, 16));
  EXPECT_THAT(Apply<float>("f32((a + b) - b > 0.5)", {1, 3}, {1e8, 1}), ElementsAre(0, 1));
  EXPECT_THAT(Apply<int32_t>("i32(f32(a))", {16777217}), ElementsAre(16777216));
}

TEST_P(Arithmetic, ExtremesTreatNanAsTheIrSays) {
  const std::vector<float> a = {kNan, 1, 1};
  const std::vector<float> b = {2, kNan, 2};
  EXPECT_THAT(Apply("min(a, b)", a, b), ElementsAre(IsNan(), IsNan(), 1));
  EXPECT_THAT(Apply("fmax(a, b)", a, b), ElementsAre(2, 1, 2));
  EXPECT_THAT(Apply("select(a < b, a, b)", a, b), ElementsAre(2, IsNan(), 1));
  EXPECT_THAT(Apply("min(max(a, 0.0), 1.0)", a), ElementsAre(IsNan(), 1, 1));
  EXPECT_THAT(Apply("f32(0.5 < a && 0.5 < b)", a, b), ElementsAre(0, 0, 1));
}

TEST_P(Arithmetic, PowersOfNegativeNumbersAndZero) {
  EXPECT_THAT(Apply<float>("pow(a, b)", {-2, -2, 0, -2}, {2, 3, 0, 0.5}),
              ElementsAre(FloatEq(4), FloatEq(-8), 1, IsNan()));
}

TEST_P(Arithmetic, MathIsAccurateWhereTheBuiltInsAreNot) {
  EXPECT_THAT(Apply<float>("tanh(a)", {kNan, 1e-8, -100}), ElementsAre(IsNan(), FloatEq(1e-8), -1));
  EXPECT_THAT(Apply<float>("exp(a)", {79.5}), ElementsAre(FloatEq(std::exp(79.5))));
  EXPECT_THAT(Apply<float>("log(a)", {1.0009765625}), ElementsAre(FloatEq(std::log(1.0009765625))));
  EXPECT_THAT(Apply<float>("asin(a)", {0.625}), ElementsAre(FloatEq(std::asin(0.625))));
  EXPECT_THAT(Apply<float>("round(a)", {0.5, 1.5, 2.5, -2.5}), ElementsAre(0, 2, 2, -2));
}

// Mesa's software drivers give one invocation 65,535 trips for all its loops.
TEST_P(Arithmetic, LongLoopsAreRight) {
  constexpr std::string_view kLoops = R"(
func nested(x: i32[n, c], out y: i32[1]) {
  var total: i32 = 0
  for i in 0..n { for j in 0..c { total = total * 3 + x[i, j] } }
  y[0] = total
}
func in_sequence(x: i32[n, c], out y: i32[2]) {
  parallel k in 0..2 {
    let first = reduce add(i in 0..n * c / 2) { x[i / c, i % c] }
    y[k] = reduce add(i in 0..n * c / 2) { x[i / c, k] ^ first }
  }
})";
  ExpectMatches(kLoops, GetParam(), {{{"n", 256}, {"c", 256}}, {{"n", 2}, {"c", 50000}}});
}

TEST_P(Arithmetic, ALoopOfUnknownLengthIsRightOrRaises) {
  const Program program = Parse(R"(
func count(limit: i32[n], out y: u32[n]) {
  parallel i in 0..n {
    var k: i32 = 0
    var sum: u32 = 0
    while k < limit[i] {
      sum = sum + u32(k)
      k = k + 1
    }
    y[i] = sum
  }
})");
  const Function count = Build(program, GetParam())["count"];
  const auto run = [&](int32_t limit) {
    return ValuesOf<uint32_t>(count({{"limit", TensorOf<int32_t>({limit, 3})}})[0]);
  };
  EXPECT_THAT(run(1000), ElementsAre(499500, 3));
  try {
    EXPECT_THAT(run(80000), ElementsAre(3199960000U, 3));
  } catch (const Error& error) {
    EXPECT_GT(ResolveTarget(GetParam()).max_loop_trips, 0);
    EXPECT_THAT(error.what(), testing::HasSubstr("loop"));
  }
}

}  // namespace
}  // namespace codegen
