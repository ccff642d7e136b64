#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "codegen/codegen/backend.h"
#include "common/environment.h"
#include "common/expect.h"
#include "common/targets.h"
#include "transform/pipeline.h"

namespace codegen {
namespace {

Program Patterns() { return ParseFile(SourceDir() / "tests/schedule/patterns.ir"); }

// Empty, within one tile, and across several with a tail.
std::vector<Sizes> SomeSizes() {
  return {{{"m", 0}, {"n", 0}, {"k", 0}},
          {{"m", 1}, {"n", 1}, {"k", 1}},
          {{"m", 3}, {"n", 8}, {"k", 0}},
          {{"m", 13}, {"n", 76}, {"k", 19}},
          {{"m", 2}, {"n", 261}, {"k", 3}}};
}

using RulesOn = TargetTest;

TEST_P(RulesOn, MatchTheInterpreter) {
  std::vector<Sizes> sizes = SomeSizes();
  if (IsFullRun()) sizes.push_back({{"m", 140}, {"n", 260}, {"k", 20}});
  ExpectMatches(Patterns(), GetParam(), sizes);
}

// Each reaches a schedule that is chosen at launch for large problems only.
TEST_P(RulesOn, LargeProblemsMatchTheInterpreter) {
  const Program patterns = Patterns();
  const std::map<std::string, Sizes> sizes = {
      {"batched_min_plus", {{"m", 1300}, {"n", 1283}, {"k", 11}}},
      {"own_row", {{"m", 3}, {"n", 5000}}},
      {"row_minimum", {{"m", 3}, {"n", 5000}}},
      {"column_sums", {{"m", 5000}, {"n", 3}}}};
  for (const auto& [name, size] : sizes) {
    const LoweredFunc& func = patterns[name];
    Checker checker(func,
                    {.sizes = size, .styles = {InputStyle::kRandom}, .sample_steps = 1 << 22});
    const CheckReport report = checker.Check(Build(Program{{func}}, GetParam()));
    EXPECT_TRUE(report.passed()) << name << ": " << report.ToString();
  }
}

// Rows of whole vectors, which a group takes in several rounds.
TEST_P(RulesOn, LongRowsMatchTheInterpreter) {
  ExpectMatches(Program{{Patterns()["centred"]}}, GetParam(),
                {{{"m", 2}, {"n", 4096}}, {{"m", 2}, {"n", 5004}}, {{"m", 1}, {"n", 9001}}});
}

// Pieces of whole vectors or not, with a short last one.
TEST_P(RulesOn, LongSumsMatchTheInterpreter) {
  ExpectMatches(Program{{Patterns()["total"]}}, GetParam(),
                {{{"m", 2}, {"n", 4098}}, {{"m", 3}, {"n", 3001}}, {{"m", 4}, {"n", 2048}}});
}

// Only the product of the two extents is a whole number of vectors.
TEST_P(RulesOn, PlanesOfWholeVectorsMatchTheInterpreter) {
  ExpectMatches(Program{{Patterns()["deinterleave"]}}, GetParam(),
                {{{"m", 6}, {"n", 10}}, {{"m", 3}, {"n", 10}}, {{"m", 4}, {"n", 7}}});
}

TEST_P(RulesOn, DivisionByAnExtentIsExact) {
  constexpr char kDivide[] = R"(
    func divide(x: u8[d], out quotient: i32[n], out remainder: i32[n]) where d > 0 {
      parallel i in 0..n {
        quotient[i] = i32(i * 32749 / d)
        remainder[i] = i32(i * 32749 % d)
      }
    })";
  std::vector<Sizes> sizes;
  for (const int64_t d : {1, 2, 3, 7, 641, 65521, 65536, 1000003})
    sizes.push_back({{"d", d}, {"n", 32000}});
  ExpectMatches(kDivide, GetParam(), sizes);
}

TEST_P(RulesOn, KnownSizesAddAVariant) {
  const Sizes known = {{"m", 12}, {"n", 128}, {"k", 16}};
  const Program patterns = Patterns();
  const Program some{{patterns["narrow"], patterns["centred"], patterns["matmul_transposed"]}};
  ExpectMatches(IsFullRun() ? patterns : some, GetParam(),
                {known, {{"m", 12}, {"n", 5}, {"k", 16}}}, {.sizes = known});
}
CODEGEN_INSTANTIATE_FOR_TARGETS(RulesOn, TestTargets());

// A driver hides races, divergent barriers and stray reads that the interpreter reports.
TEST(Rules, KernelsAreCleanUnderTheInterpreter) {
  Target without_masks = ResolveTarget("c:vector_bytes=16");
  without_masks.masked_access = false;
  Target with_subgroups;
  with_subgroups.subgroup_size = 8;
  for (const Target& target : {ResolveTarget("c:vector_bytes=64"), without_masks,
                               ResolveTarget("opencl"), with_subgroups}) {
    for (const LoweredFunc& func : Patterns().functions) {
      SCOPED_TRACE(func.name + " for '" + target.spec.ToString() + "'");
      ExpectSameMeaning(func, Lower(func, target).front().func, SomeSizes());
    }
  }
}

}  // namespace
}  // namespace codegen
