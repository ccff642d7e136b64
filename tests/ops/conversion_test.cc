#include "codegen/ops/conversion.h"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "common/environment.h"
#include "common/tensors.h"
#include "ops/sweep.h"
#include "support/float_bits.h"

namespace codegen::ops {
namespace {

constexpr Encoding kQs8 = {kI8, Scaling::kPerTensor};
constexpr Encoding kQu8 = {kU8, Scaling::kPerTensor, true};

struct ConversionCase : Case {
  Encoding from;
  Encoding to;
  Rounding rounding = Rounding::kNearestAway;
};

std::vector<ConversionCase> ConversionCases() {
  constexpr Encoding kChannels = {kI8, Scaling::kPerChannel};
  constexpr Encoding kShiftedChannels = {kU8, Scaling::kPerChannel, true};
  std::vector<ConversionCase> cases = {
      {{"f32_to_qs8"}, {kF32}, kQs8},
      {{"qs8_to_qs8"}, kQs8, kQs8},
      {{"qs8_to_f32"}, kQs8, {kF32}},
      {{"u8_to_f32"}, {kU8}, {kF32}},
      {{"f32_to_f16"}, {kF32}, {kF16}},
      {{"f16_to_f32"}, {kF16}, {kF32}},
      {{"f32_to_bf16"}, {kF32}, {kBF16}},
      {{"bf16_to_f32"}, {kBF16}, {kF32}},
      {{"f32_to_qu8_even"}, {kF32}, kQu8, Rounding::kNearestEven},
      {{"channels_to_channels_toward_zero"}, kShiftedChannels, kChannels, Rounding::kTowardZero},
  };
  if (!IsFullRun()) return cases;
  cases.insert(cases.end(), {{{"f32_to_qs8_even"}, {kF32}, kQs8, Rounding::kNearestEven},
                             {{"f32_to_qs8_toward_zero"}, {kF32}, kQs8, Rounding::kTowardZero},
                             {{"f32_to_qu8"}, {kF32}, kQu8},
                             {{"qu8_to_f32"}, kQu8, {kF32}},
                             {{"qu8_to_qs8"}, kQu8, kQs8},
                             {{"qs32_to_qu8"}, {kI32, Scaling::kPerTensor}, kQu8},
                             {{"f32_to_channels"}, {kF32}, kShiftedChannels},
                             {{"channels_to_f16"}, kChannels, {kF16}},
                             {{"bf16_to_qs8"}, {kBF16}, kQs8},
                             {{"qs8_to_bf16"}, kQs8, {kBF16}},
                             {{"f16_to_bf16"}, {kF16}, {kBF16}},
                             {{"bf16_to_f16"}, {kBF16}, {kF16}},
                             {{"f64_to_f16"}, {kF64}, {kF16}},
                             {{"f32_to_f64"}, {kF32}, {kF64}},
                             {{"f32_to_i32"}, {kF32}, {kI32}},
                             {{"i32_to_f32"}, {kI32}, {kF32}},
                             {{"i32_to_u8"}, {kI32}, {kU8}},
                             {{"u32_to_i16"}, {kU32}, {kI16}}});
  return cases;
}

// A scale or a zero point, of either kind.
float ParameterOf(const Arguments& arguments, const char* name, int64_t channel, float absent) {
  const auto found = arguments.find(name);
  if (found == arguments.end()) return absent;
  if (const auto* tensor = std::get_if<Tensor>(&found->second)) {
    return static_cast<float>(NumberAt(*tensor, channel));
  }
  return static_cast<float>(FloatFromBits(std::get<Scalar>(found->second).BitsAs(kF32), kF32));
}

double RoundAs(Rounding rounding, double value) {
  if (rounding == Rounding::kNearestAway) return std::round(value);
  return rounding == Rounding::kNearestEven ? std::nearbyint(value) : std::trunc(value);
}

Tensor Converted(const ConversionCase& test, const Arguments& arguments) {
  const Tensor& x = TensorNamed(arguments, "x");
  Tensor y = Tensor::Empty(test.to.type, x.shape());
  const bool is_scaled = test.from.scaling != Scaling::kNone || test.to.scaling != Scaling::kNone;
  const int64_t inner = x.shape().back();
  for (int64_t start = 0; start < x.size(); start += inner) {
    const int64_t channel = x.rank() == 3 ? start / inner % x.shape()[1] : 0;
    const float ratio = ParameterOf(arguments, "x_scale", channel, 1) /
                        ParameterOf(arguments, "y_scale", channel, 1);
    const float x_zero = ParameterOf(arguments, "x_zero_point", channel, 0);
    const float y_zero = ParameterOf(arguments, "y_zero_point", channel, 0);
    for (int64_t i = start; i < start + inner; ++i) {
      double value = NumberAt(x, i);
      if (is_scaled) value = (static_cast<float>(value) - x_zero) * ratio;
      if (test.to.type.is_float() && std::isnan(value)) {
        SetBits(y, i, ~uint64_t{0} >> (65 - test.to.type.bits));
      } else if (test.to.type.is_float()) {
        SetNumber(y, i, value);
      } else {
        const double whole = std::isnan(value) ? 0 : RoundAs(test.rounding, value);
        SetNumber(y, i, Saturate(whole + y_zero, test.to.type));
      }
    }
  }
  return y;
}

// Gives channel 0 these scales, and the others larger ones.
void SetScales(Arguments& arguments, double x_scale, double y_scale) {
  for (auto& [name, argument] : arguments) {
    if (name == "x" || name == "y") continue;
    const bool is_scale = name.ends_with("scale");
    const double first = name[0] == 'x' ? (is_scale ? x_scale : 7) : (is_scale ? y_scale : 101);
    if (const auto* given = std::get_if<Tensor>(&argument)) {
      const Tensor tensor = given->CopyTo();
      for (int c = 0; c < tensor.size(); ++c)
        SetNumber(tensor, c, is_scale ? first * (1 + 0.7 * c) : first + c);
      argument = tensor;
    } else {
      argument = first;
    }
  }
}

// Every value of a narrow type. Of a wide one, each tie of the result's type and its neighbours.
Tensor HardInputs(const ConversionCase& test, double ratio) {
  const DataType from = test.from.type;
  const DataType to = test.to.type;
  const bool has_channels =
      test.from.scaling == Scaling::kPerChannel || test.to.scaling == Scaling::kPerChannel;
  const bool makes_half = to.is_float() && to.bits == 16;
  const int64_t count = from.bits <= 16 ? 1 << from.bits : 3 * (makes_half ? 1 << 16 : 1024);
  Tensor x = Tensor::Empty(from, has_channels ? Shape{1, 1, count} : Shape{count});
  for (int64_t i = 0; i < count; ++i) {
    if (from.bits <= 16) {
      SetBits(x, i, i);
      continue;
    }
    const int64_t step = i / 3;
    const double tie = makes_half
                           ? (FloatFromBits(step, to) + FloatFromBits((step + 1) & 0xffff, to)) / 2
                           : (static_cast<double>(step) - 511.5) / ratio;
    SetNumber(x, i, from.is_float() ? tie : Saturate(std::trunc(tie), from));
    SetBits(x, i, BitsAt(x, i) + i % 3 - 1);
  }
  return x;
}

using ConversionTest = testing::TestWithParam<ConversionCase>;

TEST_P(ConversionTest, GivesTheSameBitsAtEveryPosition) {
  const ConversionCase& test = GetParam();
  const int64_t large = IsFullRun() ? 200003 : 20003;
  const Sweep sweep{
      .func = ConvertType(test.from, test.to, test.rounding),
      .sizes =
          [](int64_t n) { return Sizes{{"n", n}, {"outer", 2}, {"channels", 3}, {"inner", n}}; },
      .large = {{"n", large}, {"outer", 3}, {"channels", 5}, {"inner", large / 15}},
      .edges = {0.49999997, 0.5, -2.5, 127.5, -128.5, 259, 2049, 65520, 0x1p-25, 0x1p31},
      .adjust = [](Arguments& arguments) { SetScales(arguments, 0.5, 1); },
      .reference = [&](const Arguments& arguments) { return Converted(test, arguments); }};
  const std::vector<Module> modules = BuildFor(test, sweep.func);
  ExpectSweepMatches(sweep, modules);

  // A division in place of the product would move many of these.
  constexpr double kAwkwardScale = 1.7;
  Arguments arguments = MakeArguments(sweep.func, {{"channels", 1}});
  SetScales(arguments, 1, kAwkwardScale);
  arguments.at("x") = HardInputs(test, test.to.scaling == Scaling::kNone ? 1 : 1 / kAwkwardScale);
  arguments.erase("y");
  const Tensor expected = Converted(test, arguments);
  for (const Module& module : modules) {
    EXPECT_TRUE(HaveSameBits(module["convert"](arguments)[0], expected)) << module.target();
  }
}

INSTANTIATE_TEST_SUITE_P(, ConversionTest, InTurns(ConversionCases()),
                         testing::PrintToStringParamName());

// The cases above hold every target to the interpreter, and these hold it to known values.
TEST(KnownConversionTest, RoundsAndSaturates) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const Tensor x = TensorOf<float>({0.49999997F, 0.5F, 2.5F, -2.5F, -2.9F, 0x1p31F, kInfinity,
                                    -kInfinity, std::numeric_limits<float>::quiet_NaN()});
  const auto quantize = [&](Rounding rounding) {
    return ValuesOf<int8_t>(
        Interpret(ConvertType({kF32}, kQs8, rounding), {{"x", x}, {"y_scale", 1}})[0]);
  };
  using testing::ElementsAre;
  EXPECT_THAT(quantize(Rounding::kNearestAway), ElementsAre(0, 1, 3, -3, -3, 127, 127, -128, 0));
  EXPECT_THAT(quantize(Rounding::kNearestEven), ElementsAre(0, 0, 2, -2, -3, 127, 127, -128, 0));
  EXPECT_THAT(quantize(Rounding::kTowardZero), ElementsAre(0, 0, 2, -2, -2, 127, 127, -128, 0));

  const Tensor wide = TensorOf<float>({2049, 2051, 65519, 70000, -kInfinity});
  EXPECT_THAT(FloatsOf(Interpret(ConvertType({kF32}, {kF16}), {{"x", wide}})[0]),
              ElementsAre(2048, 2052, 65504, kInfinity, -kInfinity));
}

}  // namespace
}  // namespace codegen::ops
