#include "codegen/ir/builder.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "codegen/ir/text.h"

namespace codegen {
namespace {

using ::testing::HasSubstr;

TEST(Builder, WritesLoopsAndReduces) {
  FunctionBuilder f("normalize");
  const Var n = f.Symbol("n");
  const BufferRef x = f.Input("x", kF32, {n, 4});
  const Var alpha = f.ScalarParam("alpha", kF32);
  const BufferRef y = f.Output("y", kF32, {n, 4});
  f.Require(n > 0);
  const Expr total = f.Reduce(CombinerKind::kAdd, {{"i", n}, {"j", 1, 4}},
                              [&](const Expr& i, const Expr& j) { return x(i, j); });
  f.Parallel({{"i", n}, {"j", 4, Binding::kVectorized}},
             [&](const std::vector<Expr>& at) { y.At(at) = x.At(at) * alpha / total; });
  y(0, 0) = x(0, 1);
  y(0, 1) = 2;
  EXPECT_EQ(Print(f.Finish()),
            R"(func normalize(x: f32[n, 4], alpha: f32, out y: f32[n, 4]) where n > 0 {
  let result = reduce add(i in 0..n, j in 1..4) { x[i, j] }
  parallel i in 0..n {
    parallel j in 0..4 vectorized {
      y[i, j] = x[i, j] * alpha / result
    }
  }
  y[0, 0] = x[0, 1]
  y[0, 1] = 2.0
}
)");
}

TEST(Builder, WritesControlFlowHelpersAndScans) {
  FunctionBuilder f("f");
  const BufferRef y = f.InOut("y", kI32, {8});
  const Helper join = f.Define("join", {MakeVar("a", kI32), MakeVar("b", kI32)},
                               [](const Expr& a, const Expr& b) { return std::vector{a | b}; });
  const BufferRef copy = f.Alloc("copy", kI32, {8});
  f.Scan(
      {CombinerKind::kCustom, join, {MakeInt(kI32, 0)}}, {"i", 8},
      [&](const Expr& i) { return std::vector<Expr>{y(i)}; },
      [&](const Expr& i, const Expr& bits) { copy(i) = bits; });
  const BufferRef left = f.Variable("left", copy(7));
  f.While(left() > 0, [&] { left() = left() >> 1; });
  f.For("i", 8, [&](const Expr& i) {
    f.If(i < 2, [&] { f.Atomic(AtomicOp::kAdd, y(i), left()); }, [&] { y(i) = 0; });
  });
  EXPECT_EQ(Print(f.Finish()), R"(def join(a: i32, b: i32) -> i32 { a | b }

func f(inout y: i32[8]) {
  alloc copy: i32[8]
  scan join(i in 0..8) identity(0) { y[i] } as result {
    copy[i] = result
  }
  var left: i32 = copy[7]
  while left > 0 {
    left = left >> 1
  }
  for i in 0..8 {
    if i < 2 {
      atomic add(y[i], left)
    } else {
      y[i] = 0
    }
  }
}
)");
}

TEST(Builder, KeepsADagSmall) {
  FunctionBuilder f("f");
  const BufferRef y = f.InOut("y", kF32, {});
  Expr value = y();
  for (int i = 0; i < 200; ++i) value = MakeIfExpr(y() > i, value, -value) + value * value;
  y() = value;
  EXPECT_LT(Print(f.Finish()).size(), 200 * 100);
}

TEST(Builder, LeavesAGuardedLoadUnderItsGuard) {
  FunctionBuilder f("f");
  const Var n = f.Symbol("n");
  const BufferRef x = f.Input("x", kF32, {n});
  const BufferRef y = f.Output("y", kF32, {});
  const Expr term = x(0) + x(1) + x(2) + x(3);
  y() = MakeIfExpr(n > 3, term * term, MakeFloat(kF32, 0));
  EXPECT_THAT(Print(f.Finish()), HasSubstr("if n > 3 {\n    let t = x[0] + x[1] + x[2] + x[3]\n"));
}

TEST(Builder, LetsAValueWithStatementsBeUsedTwice) {
  FunctionBuilder f("f");
  const BufferRef y = f.InOut("y", kF32, {2});
  const auto sum = [&] {
    return f.Reduce(CombinerKind::kAdd, "j", 2, [&](const Expr& j) { return y(j); });
  };
  const Expr value = f.IfValue(y(0) > 0, sum, [&] { return y(1); });
  y(0) = value;
  y(1) = value;
  EXPECT_THAT(Print(f.Finish()),
              HasSubstr("y[1] = if y[0] > 0.0 { reduce add(j in 0..2) { y[j] } } else { y[1] }"));
}

TEST(Builder, ReportsMistakes) {
  FunctionBuilder f("f");
  const BufferRef x = f.Input("x", kF32, {2});
  EXPECT_THROW(f.Parallel({{"i", 2}, {"j", 2}}, [](const Expr&) {}), Error);
  EXPECT_THROW(x(0) = MakeIndex(1), SourceError);
  EXPECT_NO_THROW(f.Finish());
  x(0) = 1;
  EXPECT_THROW(f.Finish(), SourceError);
}

}  // namespace
}  // namespace codegen
