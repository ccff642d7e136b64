// fuzz, reduce, and the blame in check, as a backend's author meets them.

#include <gmock/gmock.h>

#include "cli/cli.h"

namespace codegen {
namespace {

constexpr const char* kIdleTarget = " --plugin ./idle.so --target idle";

// The arguments of the first `codegen check` command in `text`.
std::string RepeatCommandIn(const std::string& text) {
  const size_t start = text.find("check ", text.find("codegen check "));
  return text.substr(start, text.find('\n', start) - start);
}

TEST_F(Cli, FuzzCountsWhatMatches) {
  EXPECT_EQ(Succeeds("fuzz --target c --seed 3 --count 2"), "c: 2 matched, 0 failed\n");
}

TEST_F(Cli, AnInterruptedFuzzRunKeepsItsReproducers) {
  // The run would never end, but that `head` closes its output.
  const std::string output =
      Succeeds(std::string("fuzz --count 1000000000 --jobs 1") + kIdleTarget + " | head -n 2");
  EXPECT_THAT(output, testing::HasSubstr("the backend is at fault"));
  EXPECT_THAT(Prints(1, RepeatCommandIn(output)), testing::HasSubstr("MISMATCH"));
}

TEST_F(Cli, ReduceLeavesASmallFunctionThatStillFails) {
  const std::string output =
      Succeeds(std::string("reduce examples/softmax.ir --size c=500") + kIdleTarget);
  const std::string reduced = Read("softmax-reduced.ir");
  EXPECT_THAT(reduced, testing::Not(testing::HasSubstr("exp(")));
  EXPECT_THAT(reduced, testing::Not(testing::HasSubstr("500")));
  EXPECT_EQ(RepeatCommandIn(reduced), RepeatCommandIn(output));
  EXPECT_THAT(Prints(1, RepeatCommandIn(output)), testing::HasSubstr("The backend is at fault"));
}

TEST_F(Cli, ReduceSaysWhenNothingFails) {
  Fails(1, "reduce examples/sum.ir --target c", "does not fail on c");
  Write("race.ir", "func f(out y: i32[]) { parallel i in 0..2 { y = i32(i) } }");
  Fails(1, "reduce race.ir --target c", "a race");
}

TEST_F(Cli, FuzzAndReduceRefuseBadOptions) {
  Fails(1, "fuzz --target nosuch", "llvm");
  Fails(1, "reduce examples/sum.ir --target c:nosuch=1", "nosuch");
  Fails(2, "fuzz --count many", "--count");
  Fails(2, "fuzz --timeout 0", "--timeout");
}

}  // namespace
}  // namespace codegen
