// Random functions keep their meaning through the passes that reason about values.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "common/environment.h"
#include "simplify/passes.h"

namespace codegen {
namespace {

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  std::string Function(bool with_accesses) {
    with_accesses_ = with_accesses;
    return "func f(x: i64[n, c], v: i32[8], u: u8[8], a: f32[8], p: index, q: index, "
           "inout y: i64[8], inout z: f32[8]) where q >= 1 { kernel k {\n" +
           Body(3) + "} }";
  }

 private:
  int Below(size_t count) { return static_cast<int>(random_() % count); }
  std::string Pick(const std::vector<std::string>& choices) {
    return choices[Below(choices.size())];
  }

  // Fills each of the letters I, B, W, N and F with an index, bool, i32, u8 or f32.
  std::string Fill(const std::string& pattern, int depth) {
    const std::string same = Index(depth > 1 ? 1 : 0, /*is_shared=*/true);
    std::string text;
    for (const char letter : pattern) {
      const int next = depth - 1 - Below(2);
      if (letter == 'S')
        text += same;
      else if (letter == 'I')
        text += Index(next);
      else if (letter == 'K')
        text += Pick({"2", "3", "4", "8", "-2", "c", "q", "n"});
      else if (letter == 'B')
        text += Condition(next);
      else if (letter == 'W')
        text += Word(next);
      else if (letter == 'N')
        text += Byte(next);
      else if (letter == 'F')
        text += Float(next);
      else
        text += letter;
    }
    return "(" + text + ")";
  }

  std::string Index(int depth, bool is_shared = false) {
    if (depth <= 0 || is_shared) {
      return Below(4) == 0 && !is_shared ? fmt::format("index({})", Below(12) - 3) : Pick(indices_);
    }
    return Fill(Pick({"I + I",
                      "I + I",
                      "I - I",
                      "I * K",
                      "I * I",
                      "I / K",
                      "I % K",
                      "I / I",
                      "I % I",
                      "min(I, I)",
                      "max(I, I)",
                      "abs(I)",
                      "-I",
                      "(I * S + I) / S",
                      "(I * S + I) % S",
                      "S / K * K + S % K",
                      "S / c * c + S % c",
                      "(I + 3) / 4 * 4",
                      "trunc_div(I, K)",
                      "trunc_mod(I, K)",
                      "I >> 1",
                      "I << 2",
                      "I & 7",
                      "I | I",
                      "select(B, I, I)",
                      "if B { I } else { I }",
                      "index(N) / 16",
                      "index(W % 5)",
                      "index(i8(I))",
                      "extract(ramp(I * 4, 1, 4) / K, 3)",
                      "extract(ramp(I, I, 4) % K, 2)"}),
                depth);
  }

  std::string Condition(int depth) {
    if (depth <= 0) return Fill(Pick({"I < I", "I >= I", "I == I", "I % 4 == 0"}), 0);
    return Fill(Pick({"I < I", "I <= I", "I > I", "I != I", "I == I", "B && B", "B || B", "!B",
                      "B & B", "W < W", "N >= N", "F < F", "!(F >= F)", "u32(I) < u32(I)",
                      "any(ramp(I * 4, 1, 4) < I * 4)", "any(ramp(I, -1, 4) >= I)"}),
                depth);
  }

  std::string Word(int depth) {
    if (depth <= 0) return Pick({"v[0]", "v[1]", "i32(1)", "i32(-1)", "i32(0)", "i32(2147483647)"});
    return Fill(
        Pick({"W + W", "W - W", "W * W", "W / W", "W % W", "W & W", "W >> W", "W << W", "min(W, W)",
              "abs(W)", "i32(I)", "i32(N)", "W & 255", "i32(i16(W))", "i32(F)"}),
        depth);
  }

  std::string Byte(int depth) {
    if (depth <= 0) return Pick({"u[0]", "u[1]", "u8(200)", "u8(1)"});
    return Fill(Pick({"N + N", "N - N", "N / N", "max(N, N)", "N % 16", "~N", "u8(I)", "u8(W)"}),
                depth);
  }

  std::string Float(int depth) {
    if (depth <= 0) return Pick({"a[0]", "a[1]", "f32(0.0)", "f32(-0.0)", "f32(1.0)", "f32(inf)"});
    return Fill(Pick({"exact(F + F)", "exact(F - F)", "exact(F * F)", "exact(F / 4.0)", "-F",
                      "f32(I)", "f32(f16(F))", "floor(F)", "select(B, F, F)"}),
                depth);
  }

  std::string Statement(int depth) {
    const std::string name = fmt::format("t{}", names_++);
    const int kind = Below(depth > 0 ? 9 : 4);
    if (kind == 0) {
      const std::string value = Fill(Pick({"I % 50", "I / K % 50", "S * K + S % K"}), 3);
      indices_.push_back(name);
      return fmt::format("let {} = {}\n", name, value);
    }
    if (kind == 1 && !with_accesses_) return fmt::format("z[{}] = {}\n", Below(8), Float(3));
    if (kind <= 3) {
      const std::string value =
          with_accesses_ && kind == 1 ? Fill("x[I, I]", 2) : Fill(Pick({"i64(I)", "i64(B)"}), 5);
      return fmt::format("y[{0}] = y[{0}] * 31 + {1}\n", Below(8), value);
    }
    if (kind <= 5) {
      const std::string condition = Condition(2);
      const std::string then_body = Body(depth - 1);
      return fmt::format("if {} {{\n{}}} else {{\n{}}}\n", condition, then_body, Body(depth - 1));
    }
    const std::string begin = Below(3) == 0 ? Fill("max(I, -3)", 1) : "0";
    const std::string end = Fill(Pick({"n", "c", "n * c", "(n + 3) / 4", "4", "min(I, 5)"}), 2);
    indices_.push_back(name);
    const std::string body = Body(depth - 1);
    indices_.pop_back();
    return fmt::format("for {} in {}..{} {{\n{}}}\n", name, begin, end, body);
  }

  std::string Body(int depth) {
    const size_t outer = indices_.size();
    std::string text;
    for (int count = 1 + Below(3); count > 0; --count) text += Statement(depth);
    indices_.resize(outer);
    return text;
  }

  std::mt19937_64 random_;
  std::vector<std::string> indices_ = {"n", "c", "p", "q"};
  int names_ = 0;
  bool with_accesses_ = false;
};

void ExpectSound(bool with_accesses, int count, const std::vector<PassFunction>& passes) {
  for (int seed = 0; seed < count * (IsFullRun() ? 20 : 1); ++seed) {
    const LoweredFunc func = ParseFunc(Generator(seed).Function(with_accesses));
    LoweredFunc result = func;
    for (const PassFunction pass : passes) result = Apply(pass, result);
    Verify(result);
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return static_cast<int64_t>(random() % limit); };
    for (int point = 0; point < 8; ++point) {
      const Sizes sizes = {
          {"n", below(6)}, {"c", below(5)}, {"p", below(19) - 9}, {"q", below(4) + 1}};
      const Arguments arguments = MakeArguments(func, sizes, InputStyle::kEdges, random());
      const CheckReport report = Checker(func, {arguments}).Check(result);
      ASSERT_TRUE(report.passed())
          << "seed " << seed << ", " << ToString(sizes) << ": " << report.ToString() << "\n"
          << Print(func) << Print(result);
    }
  }
}

TEST(Soundness, Simplify) { ExpectSound(false, 600, {Simplify}); }

TEST(Soundness, WidenAndEliminate) {
  ExpectSound(false, 150, {WidenUnboundedIndices, EliminateCommonSubexpressions});
}

TEST(Soundness, Guard) { ExpectSound(true, 400, {GuardAccesses}); }

}  // namespace
}  // namespace codegen
