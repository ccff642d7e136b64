// Lowers the conformance cases for Targets that no backend here has, and interprets what each
// legalization pass makes of them.

#include "transform/passes.h"

#include <gtest/gtest.h>

#include <set>
#include <utility>

#include "common/environment.h"
#include "common/expect.h"
#include "legalize/legality.h"
#include "testing/conform/selection.h"
#include "transform/pipeline.h"

namespace codegen {
namespace {

Target ImaginedTarget(const std::string& name) {
  Target target;
  target.spec.backend = name;
  if (name == "minimal_cpu") target.execution = Execution::kTasks;
  if (name == "vector_memory") {
    target.vector_bytes = 16;
    target.max_lanes = 8;
    target.storage_types.insert({kI8, kU8, kI16, kU16, kF16});
  }
  if (name == "short_vectors") {
    target.vector_bytes = 8;
    target.max_lanes = 2;
    target.vector_arithmetic = true;
    target.masked_access = true;
  }
  if (name == "wide_types_and_halves") {
    target.types.insert({kI16, kU16, kI64, kU64, kF64, kF16, kBF16});
    target.storage_types.insert({kI64, kU64, kF64, kF16, kBF16});
    target.atomic_types.insert(kU64);
    target.builtins = {"fma"};
  }
  target.Validate();
  return target;
}

void ExpectLegalizes(const conform::Group& group, const Target& target) {
  SCOPED_TRACE(group[0]->name + " to " + group.back()->name);
  const LoweredFunc func = ParseFunc(conform::SourceOf(group));
  Checker checker(func, conform::ArgumentsOf(group, func));
  std::set<std::string> watched = {"cse"};
  for (const Pass& pass : LegalizationPasses()) watched.insert(pass.name);

  std::string previous;
  bool has_failed = false;
  LoweringOptions options;
  options.after_pass = [&](const std::string& pass, const LoweredFunc& result) {
    if (has_failed || !watched.contains(pass)) return;
    const std::string text = Print(result);
    if (std::exchange(previous, text) == text) return;
    ExpectWellFormed(result);
    const CheckReport report = checker.Check(result);
    has_failed = !report.passed();
    EXPECT_TRUE(report.passed()) << "after " << pass << ": " << report.ToString();
  };
  for (const LoweredVariant& variant : Lower(func, target, options)) {
    EXPECT_EQ(FindIllegal(variant.func, target), "") << Print(variant.func);
  }
}

bool IsLarge(const conform::Case* candidate) {
  return candidate->name.find("large") != std::string::npos ||
         candidate->name.find("long_") != std::string::npos;
}

using Legalization = testing::TestWithParam<std::string>;

TEST_P(Legalization, EachPassKeepsTheMeaningAndTheResultIsLegal) {
  const Target target = ImaginedTarget(GetParam());
  std::vector<const conform::Case*> cases = conform::SelectCases({.sample = IsFullRun() ? 3 : 41});
  std::erase_if(cases, [&](const conform::Case* candidate) {
    return (candidate->needs & conform::LackedBy(target)) != 0 || IsLarge(candidate);
  });
  ASSERT_GT(cases.size(), 50);
  for (const conform::Group& group : conform::GroupCases(cases)) {
    EXPECT_NO_THROW(ExpectLegalizes(group, target)) << group[0]->name;
  }
}

INSTANTIATE_TEST_SUITE_P(, Legalization,
                         testing::Values("minimal", "minimal_cpu", "vector_memory", "short_vectors",
                                         "wide_types_and_halves"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace codegen
