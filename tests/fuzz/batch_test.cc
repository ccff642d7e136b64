// A short seeded batch on every target. Targets only ever run in worker processes in this program,
// since a driver does not survive a fork.

#include <gtest/gtest.h>

#include <set>

#include "codegen/ir/text.h"
#include "codegen/testing/fuzz.h"
#include "common/environment.h"
#include "common/expect.h"
#include "common/targets.h"

namespace codegen {
namespace {

TEST(RandomTestCase, IsWellFormedAndDependsOnlyOnItsSeed) {
  std::set<std::string> bodies;
  int scheduled = 0;
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    const TestCase test = RandomTestCase(seed);
    const TestCase again = RandomTestCase(seed);
    ExpectWellFormed(test.func);
    const std::string text = Print(test.func);
    EXPECT_EQ(text, Print(again.func));
    EXPECT_EQ(test.schedule.ToString(), again.schedule.ToString());
    bodies.insert(text.substr(text.find('(')));
    scheduled += test.schedule.steps.empty() ? 0 : 1;
  }
  EXPECT_EQ(bodies.size(), 40);
  EXPECT_GE(scheduled, 10);
}

using FuzzBatch = TargetTest;
CODEGEN_INSTANTIATE_FOR_TARGETS(FuzzBatch, TestTargets());

TEST_P(FuzzBatch, MatchesTheInterpreter) {
  const int count = IsFullRun() ? 500 : 12;
  int matched = 0;
  Fuzz(GetParam(), 1, count, [&](const Finding& finding) {
    EXPECT_FALSE(finding.failed()) << finding.ToString() << '\n' << Print(finding.test.func);
    matched += finding.kind == Finding::Kind::kPassed ? 1 : 0;
  });
  EXPECT_GE(matched, count * 2 / 3);
}

}  // namespace
}  // namespace codegen
