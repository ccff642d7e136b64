#include "transform/analyzer.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "codegen/ir/make.h"
#include "codegen/ir/text.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

// Asks about `it` at the point where a piece of text defines it.
class Probe : public AnalyzingMutator {
 public:
  using Question = std::function<std::string(Analyzer&, const Expr&, const std::vector<Axis>&)>;

  // `context` opens any number of bodies, which are closed here.
  static std::string Ask(const std::string& context, const std::string& expr, Question question) {
    std::string text = fmt::format(
        "func f(x: f32[n, c, h, w], m: u8[m4], v: i32[n], s: index, p: index, k: i32, a: f32, "
        "out y: f32[n]) where m4 % 4 == 0, s >= 1 {{\n{}\nlet it = {}\n",
        context, expr);
    text.append(
        std::count(text.begin(), text.end(), '{') - std::count(text.begin(), text.end(), '}'), '}');
    const LoweredFunc func = Parse(text).functions[0];
    Probe probe(func, std::move(question));
    probe.VisitStmt(func.body);
    return probe.answer_;
  }

 protected:
  using AnalyzingMutator::VisitStmt_;
  Axis VisitAxis(const Axis& axis) override {
    return axes_.emplace_back(AnalyzingMutator::VisitAxis(axis));
  }
  Stmt VisitStmt_(const LetNode* node) override {
    if (node->var->name == "it") answer_ = question_(analyzer(), node->value, axes_);
    return AnalyzingMutator::VisitStmt_(node);
  }

 private:
  Probe(const LoweredFunc& func, Question question)
      : AnalyzingMutator(func), question_(std::move(question)) {}

  Question question_;
  std::vector<Axis> axes_;
  std::string answer_;
};

std::string Simplified(const std::string& context, const std::string& expr) {
  return Probe::Ask(context, expr, [](Analyzer& analyzer, const Expr& it, const auto& /*axes*/) {
    return Print(analyzer.Simplify(it));
  });
}

bool Proves(const std::string& context, const std::string& condition) {
  return Probe::Ask(context, condition, [](Analyzer& analyzer, const Expr& it, const auto&) {
           return analyzer.CanProve(it) ? "yes" : "no";
         }) == "yes";
}

std::string Shown(const Expr& expr) { return expr ? Print(expr) : "?"; }

std::string Bounds(const std::string& context, const std::string& expr) {
  return Probe::Ask(context, expr, [](Analyzer& analyzer, const Expr& it, const auto& axes) {
    const Interval bounds = analyzer.IntervalOver(it, axes);
    return Shown(bounds.min) + " to " + Shown(bounds.max) + (bounds.is_tight ? "" : ", loosely");
  });
}

// Along the last axis.
std::string Stride(const std::string& context, const std::string& expr) {
  return Probe::Ask(context, expr, [](Analyzer& analyzer, const Expr& it, const auto& axes) {
    return Shown(analyzer.StrideOf(it, axes.back().var));
  });
}

constexpr const char* kIJ = "for i in 0..n { for j in 0..c {";
constexpr const char* kFused = "for t in 0..n * c * w {";

TEST(Analyzer, SpellsPolynomialsNaturally) {
  EXPECT_EQ(Simplified(kIJ, "j + c * i + 0"), "i * c + j");
  EXPECT_EQ(Simplified(kIJ, "-1 + n"), "n - 1");
  EXPECT_EQ(Simplified(kIJ, "(i + 1) * c - c"), "i * c");
  EXPECT_EQ(Simplified(kIJ, "i * c * w + j * w + 3"), "(i * c + j) * w + 3");
  EXPECT_EQ(Simplified(kIJ, "(h - 2) * (w - 2)"), "(w - 2) * (h - 2)");
  EXPECT_EQ(Simplified(kIJ, "i * c * 4 + j * 4"), "(i * c + j) * 4");
  EXPECT_EQ(Simplified(kIJ, "i + 2 < c + i"), "c > 2");
}

TEST(Analyzer, KnowsWhatDividesAProduct) {
  constexpr const char* kWholeVectors = "if h * w % 4 == 0 {";
  EXPECT_TRUE(Proves(kWholeVectors, "(n * 3 + 1) * w * h % 4 == 0"));
  EXPECT_FALSE(Proves(kWholeVectors, "n * w % 2 == 0"));
  EXPECT_FALSE(Proves(kWholeVectors, "n * h * w % 8 == 0"));
  EXPECT_FALSE(Proves("if 2 * h * w % 4 == 0 {", "n * h * w % 4 == 0"));
  EXPECT_FALSE(Proves("if (h * w + 1) % 4 == 0 {", "n * h * w % 4 == 0"));
}

TEST(Analyzer, DividesByConstantsAndExtents) {
  EXPECT_EQ(Simplified(kIJ, "(i * c + j) / c"), "i");
  EXPECT_EQ(Simplified(kIJ, "(i * c + j) % c"), "j");
  EXPECT_EQ(Simplified(kIJ, "(i * (c + 2) + j + 1) / (c + 2)"), "i");
  EXPECT_EQ(Simplified(kIJ, "p / 4 * 4 + p % 4"), "p");
  EXPECT_EQ(Simplified(kIJ, "p / 8 * 2 + p / 4 % 2"), "p / 4");
  EXPECT_EQ(Simplified("for i in 0..n { for j in 0..4 {", "(i * 4 + j) / 8"), "i / 2");
  EXPECT_EQ(Simplified(kFused, "(t / w / c * c + t / w % c) * w + t % w"), "t");
  EXPECT_EQ(Simplified(kFused, "(t / (w * c) * c + t / w % c) * w + t % w"), "t");
  EXPECT_EQ(Simplified(std::string(kFused) + "let q = t / w; let r = t % w", "q * w + r"), "t");
  EXPECT_EQ(Simplified("for f in 0..n * c {", "(f / c) * c + f % c"), "f");
  EXPECT_EQ(Simplified("", "(p / s) * s + p % s"), "p");
  EXPECT_EQ(
      Simplified("let e = max(w - 2, 0)\nfor f in 0..max(h - 2, 0) * e {", "f / e * e + f % e"),
      "f");
  EXPECT_EQ(Simplified("", "(m4 + 3) / 4 * 4"), "m4");
  EXPECT_EQ(Simplified("", "n * m4 % 4"), "0");
}

TEST(Analyzer, KeepsIdentitiesThatFailForSomeValue) {
  EXPECT_EQ(Simplified("", "p / c * c + p % c"), "p / c * c + p % c");
  EXPECT_EQ(Simplified("", "n * c / c"), "n * c / c");
  EXPECT_EQ(Simplified("", "(6 * p + 1) / 3"), "p * 2");
  EXPECT_EQ(Simplified("", "trunc_div(6 * p + 1, 3)"), "trunc_div(p * 6 + 1, 3)");
  EXPECT_EQ(Simplified("", "k + 1 > k"), "k + 1 > k");
  EXPECT_EQ(Simplified("", "a * 0.0 + (a - a) + 0.0"), "a * 0.0 + (a - a) + 0.0");
}

TEST(Analyzer, KnowsLanes) {
  EXPECT_EQ(Simplified(kIJ, "ramp(j, 1, 4) + broadcast(i * c, 4)"), "ramp(i * c + j, 1, 4)");
  EXPECT_EQ(Simplified(kIJ, "ramp(j * 4, 1, 4) % 4"), "ramp(0, 1, 4)");
  EXPECT_EQ(Simplified(kIJ, "extract(ramp(j * 4, 1, 4) / 8, 3)"), "j / 2");
  EXPECT_EQ(Simplified(kIJ, "extract(ramp(j, 2, 4), 3)"), "j + 6");
  EXPECT_EQ(Simplified(kIJ, "any(ramp(j * 4, 1, 4) < m4)"), "j * 4 < m4");
  EXPECT_EQ(Simplified(kIJ, "ramp(j * 2, 1, 4) % 6"), "ramp(j * 2, 1, 4) % 6");
}

TEST(Analyzer, ProvesAccessesInRange) {
  EXPECT_TRUE(Proves(kIJ, "i * c + j < n * c && c >= 1"));
  EXPECT_TRUE(Proves(kIJ, "min(max(j - 2, 0), c - 1) >= 0 && min(max(j + 2, 0), c - 1) < c"));
  EXPECT_TRUE(Proves("for o in 0..n / 8 { for i in 0..8 {", "o * 8 + i < n"));
  EXPECT_TRUE(Proves("for o in 0..(n + 7) / 8 {", "o * 8 < n"));
  EXPECT_TRUE(Proves("for o in 0..(m4 + 3) / 4 {", "ramp(o * 4, 1, 4) < m4"));
  EXPECT_TRUE(Proves(kFused, "t / w / c < n && t / (w * c) < n && t % w < w && t / w >= 0"));
  EXPECT_TRUE(Proves("for i in 0..max((h - w) / s + 1, 0) { for r in 0..w {", "i * s + r < h"));
  EXPECT_TRUE(Proves(std::string(kIJ) + "let row = i * p + j - w; let ok = row >= 0 && row < h\n"
                                        "if ok {",
                     "i * p + j - w < h && row >= 0"));
  EXPECT_TRUE(Proves(kIJ, "select(j < 1, 0, j - 1) >= 0 && abs(j - i) <= n + c"));
  EXPECT_TRUE(Proves(kIJ, "index(m[0]) < 256 && index(k & 15) >= 0 && index(k % 7) < 7"));
  EXPECT_TRUE(Proves(std::string(kIJ) + "let at = min(max(index(v[i]), 0), c - 1)", "at < c"));
}

TEST(Analyzer, DoesNotProveWhatCanFail) {
  EXPECT_FALSE(Proves("for o in 0..(n + 7) / 8 { for i in 0..8 {", "o * 8 + i < n"));
  EXPECT_FALSE(Proves("", "min(max(p, 0), c - 1) >= 0"));
  EXPECT_FALSE(Proves("", "p % c < c"));
  EXPECT_FALSE(Proves("for t in 0..(h - 2) * (w - 2) {", "w > 2"));
  EXPECT_FALSE(Proves("var t: index = 0; if t < n { t = t + 1", "t < n"));
  EXPECT_FALSE(Proves("var t: index = 0; let old = t; t = t + 1", "old == t"));
}

TEST(Analyzer, BoundsAnIndexOverAxes) {
  EXPECT_EQ(Bounds(kIJ, "i * c + j"), "0 to n * c - 1");
  EXPECT_EQ(Bounds(kIJ, "n - i + j / 2"), "1 to n + (c + 1) / 2 - 1");
  EXPECT_EQ(Bounds("for i in 0..n {", "i * p"), "min(p * (n - 1), 0) to max(p * (n - 1), 0)");
  EXPECT_EQ(Bounds("for i in 0..n {", "i % 4"), "0 to 3, loosely");
  EXPECT_EQ(Bounds("for i in 0..n { let at = index(i64(v[i]) * i64(v[i]) * 9)", "at"),
            "? to ?, loosely");
}

TEST(Analyzer, FindsStrides) {
  EXPECT_EQ(Stride(std::string(kIJ) + "let row = j * s - p", "row * w + i"), "w * s");
  EXPECT_EQ(Stride(kIJ, "index(v[i]) * c + j"), "1");
  EXPECT_EQ(Stride(kIJ, "i"), "0");
  EXPECT_EQ(Stride(kIJ, "j / 2"), "?");
  EXPECT_EQ(Stride(std::string(kIJ) + "let at = index(v[j])", "at + j"), "?");
  EXPECT_EQ(Stride(std::string(kIJ) + "var t: index = j; let at = t", "at + j"), "?");
}

}  // namespace
}  // namespace codegen
