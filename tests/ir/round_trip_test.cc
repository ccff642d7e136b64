#include <fmt/core.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <filesystem>
#include <limits>
#include <random>
#include <string>

#include "codegen/ir/make.h"
#include "codegen/ir/text.h"
#include "codegen/support/file.h"
#include "common/environment.h"
#include "ir/analysis.h"
#include "support/float_bits.h"

namespace codegen {
namespace {

// The file has every kind of node and every field, as the printer spells them.
TEST(RoundTrip, EveryNodePrintsAsItWasWritten) {
  const std::string text = ReadFile(SourceDir() / "tests/ir/everything.ir");
  EXPECT_EQ(Print(Parse(text)), text);
}

TEST(RoundTrip, Examples) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(SourceDir() / "examples")) {
    if (entry.path().extension() != ".ir") continue;
    const std::string text = Print(ParseFile(entry.path()));
    EXPECT_EQ(Print(Parse(text)), text) << entry.path();
    ++count;
  }
  EXPECT_GE(count, 13);
}

// Prints and parses a closed expression.
Expr Reparse(const Expr& expr) {
  const Program program = Parse(fmt::format("func f() {{ let v = {} }}", Print(expr)));
  return program.functions[0].body.As<LetNode>()->value;
}

TEST(RoundTrip, FloatLiteralsKeepEveryBit) {
  std::mt19937_64 random(1);
  for (const DataType type : {kF16, kBF16, kF32, kF64}) {
    const uint64_t infinity = FloatToBits(std::numeric_limits<double>::infinity(), type);
    const uint64_t sign = uint64_t{1} << (type.bits - 1);
    std::vector<uint64_t> patterns = {
        0,    1,        infinity - 1,    infinity,          sign - 1,
        sign, sign + 1, sign | infinity, sign | (sign - 1), FloatToBits(1, type) + 1};
    for (int i = 0; i < 500; ++i) patterns.push_back(random() >> (64 - type.bits));
    for (const uint64_t bits : patterns) {
      const Expr literal = MakeFloat(type, FloatFromBits(bits, type));
      ASSERT_TRUE(Equal(Reparse(literal), literal)) << Print(literal);
    }
  }
}

TEST(RoundTrip, ExtremeIntegersKeepTheirTypes) {
  for (const DataType type : {kI8, kI16, kI32, kI64, kU8, kU16, kU32, kU64, kIndex}) {
    const uint64_t sign = uint64_t{1} << (type.bits - 1);
    for (const uint64_t bits : {uint64_t{0}, sign - 1, sign, ~uint64_t{0}}) {
      const Expr literal = MakeInt(type, static_cast<int64_t>(bits));
      EXPECT_TRUE(Equal(Reparse(literal), literal)) << Print(literal);
      EXPECT_TRUE(Equal(Reparse(-literal), -literal)) << Print(-literal);
    }
  }
}

// Expressions of literals alone are the hard case, since nothing in them shows a type.
class RandomExpr {
 public:
  Expr Make(DataType type, int depth) {
    if (depth == 0) return MakeConstant(type, Pick(5) - 2);
    const auto child = [&](DataType of) { return Make(of, Pick(depth)); };
    const DataType number = kNumbers[Pick(std::size(kNumbers))].WithLanes(type.lanes);
    switch (Pick(7)) {
      case 0:
        return MakeCast(type, child(number));
      case 1:
        return MakeIfExpr(child(kBool), child(type), child(type));
      case 2:
        return Select(child(kBool.WithLanes(type.lanes)), child(type), child(type));
      case 3:
        if (!type.is_vector()) return MakeExtract(child(type.WithLanes(2)), Pick(2));
        if (type.is_integer()) return MakeRamp(child(type.element()), child(type.element()), 2);
        return MakeBroadcast(child(type.element()), 2);
      default:
        if (type.is_bool() && Pick(2) == 0) return child(number) < child(number);
        return MakeOperation(type, child);
    }
  }

  static constexpr DataType kNumbers[] = {kI8, kU32, kI64, kIndex, kF16, kF32, kF64};

 private:
  int Pick(size_t count) { return static_cast<int>(random_() % count); }

  Expr MakeOperation(DataType type, const auto& child) {
    static constexpr Op kBits[] = {Op::kAnd, Op::kOr,  Op::kXor, Op::kNot, Op::kShl,
                                   Op::kShr, Op::kSub, Op::kMod, Op::kNeg};
    static constexpr Op kReals[] = {Op::kAdd, Op::kSub, Op::kMul, Op::kDiv, Op::kNeg, Op::kSqrt};
    const Op op = type.is_float() ? kReals[Pick(std::size(kReals))]
                                  : kBits[Pick(type.is_bool() ? 4 : std::size(kBits))];
    std::vector<Expr> args(InfoOf(op).operands);
    for (Expr& arg : args) arg = child(type);
    return MakeOp(op, args, Pick(3) == 0);
  }

  std::mt19937 random_{7};
};

TEST(RoundTrip, RandomExpressionsKeepTheirStructure) {
  RandomExpr generator;
  for (int i = 0; i < 3000; ++i) {
    const DataType type = i % 8 == 7 ? kBool : RandomExpr::kNumbers[i % 8];
    const Expr expr = generator.Make(type.WithLanes(i % 3 == 0 ? 2 : 1), 6);
    ASSERT_TRUE(Equal(Reparse(expr), expr)) << Print(expr) << "\n" << Print(Reparse(expr));
  }
}

TEST(RoundTrip, NamesakesStayDistinct) {
  const Buffer y = MakeBuffer({.name = "if", .type = kI32, .shape = {MakeIndex(1)}});
  const Var a = MakeVar("t", kI32);
  const Var b = MakeVar("t", kI32);
  const Var c = MakeVar("t_1", kI32);
  const Var d = MakeVar("a.b`", kI32);
  LoweredFunc func;
  func.name = "f";
  func.params = {{y, {}, Access::kOut}, {nullptr, a}};
  func.body = MakeBlock({MakeLet(b, a + 1), MakeLet(c, b), MakeLet(d, c),
                         MakeStore(y, {MakeIndex(0)}, a + b + c + d)});
  const std::string text = Print(func);
  EXPECT_EQ(text, R"(func f(out `if`: i32[1], t: i32) {
  let t_1 = t + 1
  let t_1_1 = t_1
  let `a.b\`` = t_1_1
  `if`[0] = t + t_1 + t_1_1 + `a.b\``
}
)");
  EXPECT_EQ(Print(Parse(text)), text);
}

TEST(RoundTrip, KeywordsOutOfPlaceAreNames) {
  const std::string text =
      R"(func func(in: f32[index], var: f32, out out: f32[index], inout kernel: f32[index]) {
  var scan: f32 = var
  parallel on in 0..index {
    kernel[on] = scan
    out[on] = in[on] + max(var, kernel[on])
  }
  scan = 1.0
}
)";
  EXPECT_EQ(Print(Parse(text)), text);
}

}  // namespace
}  // namespace codegen
