#include <gtest/gtest.h>

#include "simplify/passes.h"

namespace codegen {
namespace {

// How often `part` is left in a kernel, whose meaning must not change.
int Remaining(std::string_view part, const std::string& body) {
  const LoweredFunc func = ParseFunc(
      "func f(x: f32[8], h: f16[8], p: index, inout y: f32[8], inout g: f16[8]) { kernel k {\n" +
      body + "\n} }");
  const LoweredFunc result = Apply(EliminateCommonSubexpressions, func);
  ExpectSameMeaning(func, result, {{{"p", 1}}, {{"p", 9}}});
  return CountOf(part, Print(result.body));
}

TEST(Cse, NamesWhatIsRepeated) {
  EXPECT_EQ(Remaining("x[", "y[0] = x[1] * x[1]\nif p > 2 { y[1] = x[1] }"), 1);
  EXPECT_EQ(Remaining("let", "y[0] = exp(x[1] + 2.0) * exp(x[1] + 2.0)"), 1);
  EXPECT_EQ(Remaining("exp", "let a = x[0]\nlet b = x[0]\ny[0] = exp(a)\ny[1] = exp(b)"), 1);
  EXPECT_EQ(Remaining("x[", "y[0] = x[1]\nfor i in 1..8 { y[i] = x[1] }"), 1);
  EXPECT_EQ(Remaining("let", "y[0] = x[1] + x[2] * 3.0"), 0);
}

TEST(Cse, LoadsAgainWhatMayHaveChanged) {
  EXPECT_EQ(Remaining("y[1]", "y[0] = y[1] + 1.0\ny[p % 8] = 5.0\ny[2] = y[1] + 1.0"), 2);
  EXPECT_EQ(Remaining("y[1]", "let a = y[1]\nfor i in 0..8 { y[i] = y[1] + a }"), 2);
  EXPECT_EQ(Remaining("y[1]", "view w: u32[8] = y\nlet a = y[1]\nw[1] = 0\ny[0] = a + y[1]"), 2);
  EXPECT_EQ(Remaining("t * t",
                      "var t: f32 = 2.0\nlet a = t * t\nwhile t * t < 99.0 { t = t + a }\n"
                      "y[0] = t * t"),
            3);
  EXPECT_EQ(Remaining("s[0]", R"(parallel b in 0..1 on group.x {
      alloc s: f32[2] shared
      parallel t in 0..2 on thread.x {
        s[t] = x[t]
        barrier
        y[t] = s[0]
        barrier
        y[t + 2] = s[0]
      }
    })"),
            2);
}

TEST(Cse, EvaluatesNothingEarly) {
  EXPECT_EQ(Remaining("x[p]", "y[0] = if p < 8 { x[p] } else { 0.0 }\nif p < 7 { y[1] = x[p] }"),
            2);
  EXPECT_EQ(Remaining("x[p]", "for i in p..8 { y[0] = x[p] }\nfor i in p..7 { y[1] = x[p] }"), 2);
}

TEST(Cse, KeepsTheFormsThatBackendsRecognize) {
  EXPECT_EQ(Remaining("f32(h[0])", "y[0] = f32(h[0]) * f32(h[0])"), 1);
  EXPECT_EQ(Remaining("] = f16(", "g[0] = f16(x[0])\ng[1] = f16(x[0])"), 2);
  EXPECT_EQ(Remaining("ramp(i * 4, 1, 4)",
                      "for i in 0..2 { y[ramp(i * 4, 1, 4)] = x[ramp(i * 4, 1, 4)] }"),
            2);
}

}  // namespace
}  // namespace codegen
