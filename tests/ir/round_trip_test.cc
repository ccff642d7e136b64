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
#include "common/environment.h"
#include "ir/analysis.h"
#include "support/float_bits.h"

namespace codegen {
namespace {

// Every kind of node and every field, as the printer spells them.
constexpr const char* kEverything =
    R"(def merge(a: f32, i: index, b: f32, j: index) -> (f32, index) { a + b, max(i, j) }

def square(v: f32) -> f32 { v * v }

intrinsic dot(a: f32x4, b: f32x4) -> f32 {
  let p = a * b
  square(extract(p, 0)) + extract(p, 3)
}

func folds(x: f32[n, c], k: index, inout y: f32[n], out total: f32[]) where c % 4 == 0, k > 0 {
  parallel i in 0..n {
    let v, at = reduce argmax(j in 0..c) { x[i, j], j }
    let s, last = reduce merge(j in 0..c, l in j..c unrolled) identity(0.0, -1) {
      let t = x[i, l]
      t, l
    }
    let count = reduce add(j in 0..c on subgroup) { if x[i, j] > v { i32(1) } else { 0 } }
    y[i] = reduce mul(j in 0..k) { s } * f32(count) + f32(at + last)
  }
  scan max(i in 0..n) { x[i, 0] } as highest {
    y[i] = highest
  }
  total[] = dot(x[0, ramp(0, 1, 4)], f32x4(1.0))
}

func memory(x: f32[n, 8] layout (i, j) -> [j / 4, i, j % 4] in [2, n, 4], s: u8[n] strides [step],
            out picture: u8[h, w, 4] image, inout y: u32[n]) {
  alloc scratch: f32[] global = 1.0
  view words: u32[h * w] texture = picture
  kernel `paint.0` fragment {
    parallel t in 0..h * w / 4 on group.x {
      words[ramp(t * 4, 1, 4) where ramp(t, 1, 4) < n] = u32x4(0xff000000)
    }
  }
  kernel count {
    parallel b in 0..n on group.y {
      alloc tile: f32[64] shared
      parallel t in 0..64 on thread.z {
        alloc lanes: f32x4[2] private
        var flag: bool
        lanes[0] = shuffle(lanes[1], tile[t], [4, 0, 1, 1]) * 2.0
        lanes[1] = concat(1.0, 2.0, broadcast(scratch[where flag], 2))
        barrier
        atomic add(y[b], 1)
        atomic and(y[b], ~y[0])
        atomic or(y[b], bitcast(u32, tile[0]) >> 3)
        let old = atomic compare_exchange(y[b], 0, 7)
      }
    }
  }
}

func control(a: f32, b: i32, p: bool, out y: f32[4]) {
  var n: i32 = -2147483648
  while n < b && (p || !p) || b != 0 {
    n = (n + 1) * (b - (n - -1)) / -b % neg(3)
  }
  if p {
    fault "a \"quoted\"\nline"
  } else if (b & 1) == 0 {
    y[0] = exact(a * a + inexact(a / 3.0) - inexact(square(exact(a + 1.0))))
  } else {
    y[1] = if p { -inf } else if a < 0.0 {
      let t = -(a + 1.0)
      t * t
    } else { nan }
  }
  for i in 0..2, j in 0..2 {}
  parallel i in 0..4 vectorized {
    y[i] = select(p, f32(u8(3)), 1.0) + (if p { 1.0 } else { a }) + f32(f64(0.1) * 2.0)
  }
}
)";

TEST(RoundTrip, EveryNodePrintsAsItWasWritten) {
  EXPECT_EQ(Print(Parse(kEverything)), kEverything);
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
