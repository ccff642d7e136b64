// The kit can fail: each planted fault is caught, blamed on the right party, and reduced.

#include <gmock/gmock.h>

#include <algorithm>
#include <optional>

#include "codegen/ir/text.h"
#include "codegen/testing/conform.h"
#include "codegen/testing/fuzz.h"
#include "common/environment.h"
#include "fuzz/faulty_backend.h"

namespace codegen {
namespace {

constexpr WorkerOptions kOneWorker{.jobs = 1};

struct PlantedFault {
  std::string name;
  // The shared pass that the faulty one follows. None for a fault of the printer.
  std::string after;
  // A conformance case that shows it, which saves running them all.
  std::string filter = {};

  std::string target() const { return FaultyTarget(name, after); }
};

void PrintTo(const PlantedFault& fault, std::ostream* out) { *out << fault.name; }

std::vector<PlantedFault> AllPlantedFaults() {
  return {
      {"crashing_division", "", "op/trunc_div/i32/auto"},
      {"lossy_literal", "", "literal/3f800001/f32"},
      {"short_integer_literal", "", "literal/7fffffffffffffff/i64"},
      {"logical_shift", "", "op/shr/i32/auto"},
      {"signed_comparison", "", "op/lt/u32/auto"},
      {"negation_from_zero", "", "op/neg/f32/auto"},
      {"min_ignores_nan", "", "op/min/f32/auto"},
      {"rounding_away", "", "op/round/f32/auto"},
      {"unsaturated_cast", "", "cast/i32/f32/auto"},
      {"unsigned_to_float_is_signed", "", "cast/f32/u32/auto"},
      {"fusing_where_exact", "", "exact/unfused/f32/auto"},
      {"narrow_does_not_wrap", "", "control/intermediate_wraps/u8"},
      {"missing_parentheses", "", "control/precedence/i32"},
      {"unescaped_keyword", "", "control/keyword_names"},
      {"dropped_else", "", "control/else_if/f32"},
      {"atomic_or_for_add", "", "atomic/add/i32"},
      {"truncating_division", "simplify", "op/div/i32/auto"},
      {"eager_if", "normalize", "control/lazy_if/f32"},
      {"missing_barrier", "simplify", "barrier/exchange/f32"},
      {"dropped_tail", "simplify", "memory/shifted/f32"},
      {"dropped_mask", "normalize", "lanes/masked/i32"},
      {"loop_from_zero", "flatten", "control/data_bound"},
      {"while_runs_once", "cse", "control/while/i32"},
      {"load_moved_past_store", "flatten", "control/variables/f32"},
      {"truncating_remainder", "simplify", "op/mod/i32/auto"},
      {"comparison_forgets_nan", "normalize", "op/ge/f32/auto"},
      {"maximum_from_zero", "simplify", "reduce/rows/f32"},
      {"commuted_scan", "simplify", "scan/not_commutative/i32"},
      {"throwing_pass", "cse", "op/xor/i32/auto"},
  };
}

// Shrinking a random function takes far more tries than a conformance case does.
std::vector<PlantedFault> FaultsForTheFuzzer() {
  std::vector<PlantedFault> faults = {{"lossy_literal", ""}, {"dropped_tail", "simplify"}};
  if (!IsFullRun()) return faults;
  faults.insert(faults.end(), {{"truncating_division", "simplify"},
                               {"dropped_else", ""},
                               {"eager_if", "normalize"},
                               {"missing_barrier", "simplify"},
                               {"while_runs_once", "cse"}});
  return faults;
}

void ExpectBlamedAndReduced(const TestCase& test, const PlantedFault& fault) {
  const Finding reduced = Reduce(test, fault.target(), {}, kOneWorker);
  const std::string text = Print(reduced.test.func);
  SCOPED_TRACE(reduced.ToString() + "\n" + text);
  if (fault.after.empty()) {
    EXPECT_EQ(reduced.kind, Finding::Kind::kBackendFailed);
  } else {
    EXPECT_EQ(reduced.kind, Finding::Kind::kPassFailed);
    EXPECT_EQ(reduced.subject, "planted-after-" + fault.after);
  }
  EXPECT_LE(std::ranges::count(text, '\n'), 15);
  // What is left shows this fault, and not some other.
  EXPECT_EQ(Reduce(reduced.test, FaultyTarget("none"), {}, kOneWorker).kind,
            Finding::Kind::kPassed);
}

std::string NameOfFault(const testing::TestParamInfo<PlantedFault>& info) {
  return info.param.name;
}

using ConformCatches = testing::TestWithParam<PlantedFault>;
INSTANTIATE_TEST_SUITE_P(, ConformCatches, testing::ValuesIn(AllPlantedFaults()), NameOfFault);

TEST_P(ConformCatches, TheFault) {
  const std::vector<CaseResult> results =
      RunConformance(GetParam().target(), {.filters = {GetParam().filter}, .workers = 1});
  const auto failed =
      std::ranges::find(results, CaseResult::Verdict::kFailed, &CaseResult::verdict);
  ASSERT_NE(failed, results.end());
  ExpectBlamedAndReduced(
      {.func = Parse(failed->source).functions.at(0), .arguments = failed->arguments}, GetParam());
}

using FuzzCatches = testing::TestWithParam<PlantedFault>;
INSTANTIATE_TEST_SUITE_P(, FuzzCatches, testing::ValuesIn(FaultsForTheFuzzer()), NameOfFault);

TEST_P(FuzzCatches, TheFault) {
  constexpr int kBatch = 4;
  std::optional<TestCase> failing;
  const auto keep_first = [&](const Finding& finding) {
    if (finding.failed() && !failing) failing = finding.test;
  };
  for (int seed = 1; seed < 1000 && !failing; seed += kBatch) {
    Fuzz(GetParam().target(), seed, kBatch, keep_first, kOneWorker);
  }
  if (!failing) FAIL() << "no random function shows it";
  ExpectBlamedAndReduced(*failing, GetParam());
}

}  // namespace
}  // namespace codegen
