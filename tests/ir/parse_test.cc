#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <string>
#include <utility>

#include "codegen/ir/text.h"
#include "ir/limits.h"
#include "ir/refusal.h"

namespace codegen {
namespace {

using ::testing::HasSubstr;

std::string InFunction(const std::string& body) {
  return fmt::format("func f(x: f32[n], a: f32, b: u8, p: bool, out y: f32[n]) {{\n{}\n}}", body);
}

Expr ValueOf(const std::string& text) {
  return Parse(InFunction("let v = " + text)).functions[0].body.As<LetNode>()->value;
}

std::string Repeat(const std::string& text, int count) {
  std::string result;
  for (int i = 0; i < count; ++i) result += text;
  return result;
}

TEST(Parse, ALiteralTakesItsContextsType) {
  const std::pair<std::string, DataType> cases[] = {
      {"1", kIndex},
      {"-1.5", kF32},
      {"1 + 0.5", kF32},
      {"sqrt(2)", kF32},
      {"2 * 3 * b", kU8},
      {"-1 * a", kF32},
      {"(if p { 1 } else { 2 }) + b", kU8},
      {"max(1, select(p, 2, 3)) - b", kU8},
      {"reduce add(j in 0..n) { 1 } * b", kU8},
      {"{ let t = a; 1 } * b", kU8},
      {"f64(1 / 3)", kF64},
      {"ramp(0, 1, 4) + b", kU8.WithLanes(4)},
      {"1 < 2.5", kBool},
  };
  for (const auto& [text, type] : cases) EXPECT_EQ(ValueOf(text).type(), type) << text;
}

TEST(Parse, LiteralsAreExact) {
  const auto real = [](const std::string& text) { return ValueOf(text).As<FloatImmNode>()->value; };
  EXPECT_EQ(real("f64(0.1)"), 0.1);
  EXPECT_EQ(real("0.1"), 0.1F);
  EXPECT_EQ(real("0x1.8p-1"), 0.75);
  EXPECT_EQ(real("f16(2049)"), 2048);
  EXPECT_EQ(real("1e-60"), 0);
  EXPECT_TRUE(std::signbit(real("-0.0")));
  // Just above a tie of f32. As a double it would be the tie, which rounds down.
  EXPECT_EQ(real("1.00000005960464477539062500001"), 1 + 0x1p-23);
  EXPECT_EQ(ValueOf("i32(0xffffffff)").As<IntImmNode>()->value, -1);
  EXPECT_EQ(ValueOf("i64(-9223372036854775808)").As<IntImmNode>()->value, INT64_MIN);
}

TEST(Parse, Precedence) {
  EXPECT_EQ(Print(ValueOf("b & 1 == 0 || p && b << 1 + b | 2 > 3")),
            "(b & 1) == 0 || p && ((b << (1 + b)) | 2) > 3");
}

TEST(Parse, AMinusThatStartsALineContinuesOnlyBeforeASpace) {
  EXPECT_EQ(Print(ValueOf("a\n - a\n * 2")), "a - a * 2.0");
  EXPECT_EQ(Print(ValueOf("(a\n -a)")), "a - a");
  EXPECT_EQ(Print(ValueOf("{ let t = a\n -t }")), "{\n  let t = a\n  -t\n}");
}

TEST(Parse, AnIndexParameterMayFollowItsUse) {
  const LoweredFunc func = Parse("func f(x: f32[n], out y: f32[n + pad], pad: index) {}")["f"];
  ASSERT_EQ(func.symbols.size(), 1);
  EXPECT_TRUE(func.params[1].buffer->shape[0].As<OpNode>()->args[1].SameAs(func.params[2].scalar));
}

TEST(Parse, AnExactRegionReachesIntoHelpers) {
  const Program program = Parse(R"(
    def half(v: f32) -> f32 { v / 2 }
    func f(a: f32, out y: f32[2]) { exact { y[0] = half(a) + 1 }  y[1] = half(a) + 1 })");
  EXPECT_EQ(Print(program), R"(def half_exact(v: f32) -> f32 { exact(v / 2.0) }

def half(v: f32) -> f32 { v / 2.0 }

func f(a: f32, out y: f32[2]) {
  y[0] = exact(inexact(half_exact(a)) + 1.0)
  y[1] = half(a) + 1.0
}
)");
}

TEST(Parse, LineEndingsMarksAndTabsChangeNothing) {
  const std::string plain =
      Print(Parse("# c\nfunc f(out y: f32[]) {\n  let a = 1.0\n  y = a\n}\n"));
  EXPECT_EQ(
      Print(Parse("\xef\xbb\xbf# c\r\nfunc f(out y: f32[]) {\r\n\tlet\ta = 1.0\r\n\ty = a\r\n}")),
      plain);
  EXPECT_EQ(Print(Parse("# caf\xe9\rfunc f(out y: f32[]) {\rlet a = 1.0\ry = a\r}\r")), plain);
}

TEST(Parse, AnErrorShowsItsPlace) {
  EXPECT_EQ(RefusalOf([] { Parse("func f(a: f32, b: i32) {\r\n\tlet c = a + b\r\n}", "k.ir"); }),
            "k.ir:2:12: the operands of add are f32 and i32; cast one of them\n"
            "\tlet c = a + b\n"
            "\t          ^");
}

TEST(Parse, AnErrorNamesItsCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"y[0] = z", "unknown name 'z'"},
      {"y[0] = x(0)", "indices go in [ ]"},
      {"y[0] = g(a)", "unknown function 'g'"},
      {"y[b] = a", "an index must be index, not u8"},
      {"y[0, 0] = a", "has rank 1"},
      {"y[0] = 1.0f", "a literal has no suffix"},
      {"let v = b + 256", "256 does not fit u8"},
      {"let v = b + -1", "-1 does not fit u8"},
      {"let v = 1e39", "1e39 does not fit f32"},
      {"let v = n * 0.5", "0.5 is a float, but its context is index"},
      {"let v = 0 < n < 4", "comparisons do not chain"},
      {"let v = if p { a }", "needs an `else`"},
      {"let v = !b", "! takes a bool"},
      {"let if = 1", "'if' is a keyword"},
      {"a = 1", "'a' never changes"},
      {"y[0] += 1", "no compound assignment"},
      {"x[0] + a\ny[0] = a", "this value is not used"},
      {"y[0] = a y[1] = a", "expected the end of the statement"},
      {"y[0] = reduce argmax(j in 0..n) { x[j], j }", "this gives a tuple"},
      {"let v = reduce sum(j in 0..n) { x[j] }", "expected add, mul"},
      {"parallel i in 0..n on block.x {}", "expected group.x"},
      {"fault \"open", "is not closed"},
      {"y[0] =\xc2\xa0 a", "no-break space"},
      {"if p {", "expected '}', but the text ends"},
      {"if p { let t = a }\ny[0] = t", "unknown name 't'"},
  };
  for (const auto& [body, cause] : cases)
    EXPECT_THAT(RefusalOfText(InFunction(body)), HasSubstr(cause));
  EXPECT_THAT(RefusalOfText("func f() {} func f() {}"), HasSubstr("already a function 'f'"));
  EXPECT_THAT(RefusalOfText("def exp(a: f32) -> f32 { a }"), HasSubstr("defined already"));
  EXPECT_THAT(RefusalOfText("def g(a: f32) -> f32 { g(a) }"), HasSubstr("unknown function"));
}

TEST(Parse, OtherEncodingsAreNamed) {
  using std::string_literals::operator""s;
  EXPECT_THAT(RefusalOfText("\xff\xfe#\0 \0"s), HasSubstr("UTF-16"));
  EXPECT_THAT(RefusalOfText("f\0u\0n\0c\0"s), HasSubstr("UTF-16"));
  EXPECT_THAT(RefusalOfText("\x93NUMPY\1\0"s), HasSubstr("binary file"));
}

TEST(Parse, AcceptsWhatIsJustWithinTheLimits) {
  const int operators = kMaxExprDepth - 1;
  for (const std::string& body :
       {"y[0] = a" + Repeat(" + 1", operators),
        "y[0] = " + Repeat("a * (", operators) + "a" + Repeat(")", operators),
        Repeat("if p {", kMaxNesting) + Repeat("}", kMaxNesting)}) {
    const std::string text = Print(Parse(InFunction(body)));
    EXPECT_EQ(Print(Parse(text)), text);
  }
}

TEST(Parse, RefusesWhatIsBeyondTheLimits) {
  constexpr int kMany = 100000;
  const std::string chain = Repeat(" + a", 900);
  for (const std::string& body : {
           "y[0] = a" + Repeat(" + 1", kMaxExprDepth),
           Repeat("if p {", kMaxNesting + 1) + Repeat("}", kMaxNesting + 1),
           "y[0] = a" + Repeat(" + 1", kMany),
           "y[0] = 1" + Repeat(" + 1", kMany),
           "y[0] = " + Repeat("(", kMany),
           "y[0] = " + Repeat("-", kMany),
           "y[0] = " + Repeat("abs(", kMany),
           "y[0] = " + Repeat("x[", kMany),
           "y[0] = " + Repeat("if ", kMany),
           "y[0] = " + Repeat("reduce add(j in 0..", kMany),
           "y[0] = " + Repeat("reduce add(j in 0..1) {", kMany),
           "y[0] = " + Repeat("{ let t = ", 100) + "a" + Repeat(chain + "; t }", 100),
           Repeat("{", kMany),
           Repeat("for i in 0..1 {", kMany),
           "for i in 0..1" + Repeat(", i in 0..1", kMany),
           Repeat("if p {} else ", kMany),
       }) {
    EXPECT_THAT(RefusalOfText(InFunction(body)), HasSubstr("limit")) << body.substr(0, 40);
  }
  EXPECT_THAT(RefusalOfText(std::string(kMaxSourceBytes + 1, ' ')), HasSubstr("limit"));
}

TEST(Parse, LimitsCountInlinedHelpers) {
  const auto chain = [](int length, const std::string& value) {
    std::string text = "def h0(a: f32) -> f32 { a }\n";
    for (int i = 1; i < length; ++i) {
      text += fmt::format("def h{}(a: f32) -> f32 {{ {} }}\n", i,
                          fmt::format(fmt::runtime(value), i - 1));
    }
    return text;
  };
  EXPECT_THAT(RefusalOfText(chain(40, "h{0}(a) + h{0}(a)")), HasSubstr("nodes"));
  EXPECT_THAT(RefusalOfText(chain(1000, "h{0}(a)")), HasSubstr("nested deeper"));
}

}  // namespace
}  // namespace codegen
