#include <gtest/gtest.h>

#include "common/environment.h"
#include "fragments/launches.h"

namespace codegen {
namespace {

class Patterns : public testing::TestWithParam<const char*> {
 protected:
  const Program program_ = ParseFile(SourceDir() / "tests/fragments" / GetParam());
};

// Empty, single, whole texels, odd, and long enough for a reduce to become a tree.
std::vector<Sizes> PatternSizes() {
  return {{{"m", 2}, {"n", 0}, {"k", 1}},
          {{"m", 1}, {"n", 1}, {"k", 1}},
          {{"m", 4}, {"n", 8}, {"k", 4}},
          {{"m", 5}, {"n", 7}, {"k", 3}},
          {{"m", 2}, {"n", 259}, {"k", 2}}};
}

TEST_P(Patterns, MatchAsFragmentShaders) {
  for (const std::string& target : IsFullRun() ? TestTargets("opengl") : FragmentTargets()) {
    ExpectMatches(program_, target, PatternSizes());
    if (!IsFullRun()) break;
  }
}

// A texture hides reads that are out of range or unwritten. The interpreter reports them.
TEST_P(Patterns, KeepTheirMeaningAsFragmentKernels) {
  const auto check = [&](const std::string& pass, const LoweredFunc& result) {
    if (pass == "fragments") ExpectSameMeaning(program_[result.name], result, PatternSizes());
  };
  Emit(program_, ResolveTarget("opengl:limits=portable,version=300"), {.after_pass = check});
}

TEST(RowBlocks, OfALargeProductMatchTheInterpreter) {
  const LoweredFunc func = ParseFunc(R"(
    func dense(a: f32[m, k], b: f32[k, n], bias: f32[n], out c: f32[m, n]) {
      parallel i in 0..m, j in 0..n { c[i, j] = bias[j] + reduce add(p in 0..k) { a[i, p] * b[p, j] } }
    })");
  for (const std::string& target : FragmentTargets()) {
    const Module module = Build(Program{{func}}, target);
    for (const int64_t rows : {512, 517}) {
      Checker checker(func, {.sizes = {{"m", rows}, {"n", 516}, {"k", 68}},
                             .styles = {InputStyle::kSmallIntegers},
                             .sample_steps = 1 << 21});
      const CheckReport report = checker.Check(module);
      EXPECT_TRUE(report.passed()) << target << ": " << report.ToString();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Patterns, testing::Values("layers.ir", "stores.ir"),
                         [](const auto& info) { return std::filesystem::path(info.param).stem(); });

}  // namespace
}  // namespace codegen
