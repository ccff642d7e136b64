#include "codegen/testing/conform.h"

#include <gmock/gmock.h>

#include "cli/cli.h"
#include "codegen/codegen/backend.h"
#include "codegen/testing/matcher.h"
#include "common/environment.h"

namespace codegen {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

TEST_F(Cli, ConformListsAndFiltersItsCases) {
  EXPECT_GT(std::ranges::count(Succeeds("conform --list"), '\n'), 3000);
  EXPECT_EQ(Succeeds("conform --list --filter 'op/clz/*8/x2' --filter op/neg/f32/auto"),
            "op/clz/i8/x2\nop/clz/u8/x2\nop/neg/f32/auto\n");
  Fails(1, "conform --filter no_such_case", "no conformance case matches");
  Fails(1, "conform --target metal", "llvm, opencl, opengl");
  Fails(2, "conform --sample 0", "at least 1");
}

TEST_F(Cli, ConformPrintsATableAndSkipsByCapability) {
  EXPECT_THAT(
      Succeeds("conform --plugin idle.so --target fragile --filter 'op/add/f*/x2' --junit r.xml"),
      AllOf(ContainsRegex("\nop +2 +0 +1\n"), HasSubstr("Skipped 1: Target::types lacks f64")));
  EXPECT_THAT(Read("r.xml"),
              AllOf(HasSubstr(R"(name="fragile.op" tests="3" failures="0" skipped="1")"),
                    HasSubstr(R"(name="op/add/f64/x2"><skipped message=)")));
}

TEST_F(Cli, ConformLosesOneCaseToACrash) {
  EXPECT_THAT(Prints(1, "conform --plugin idle.so --target fragile --filter 'op/*l*/u8/x2'"),
              AllOf(HasSubstr("FAILED op/clz/u8/x2: crashed: Aborted"),
                    ContainsRegex("\ntotal +[1-9][0-9]* +1 +0\n")));
}

TEST_F(Cli, ConformLosesOneCaseToAHang) {
  EXPECT_THAT(Prints(1,
                     "conform --plugin idle.so --target fragile --timeout 4 "
                     "--filter 'math/erf*/f32/x2'"),
              AllOf(HasSubstr("FAILED math/erfc/f32/x2: still running after 4 seconds"),
                    ContainsRegex("\ntotal +1 +1 +0\n")));
}

TEST_F(Cli, AConformFailureLeavesFilesThatRepeatIt) {
  EXPECT_THAT(Prints(1, "conform --plugin idle.so --target idle --filter scalar/div/i16/x1"),
              HasSubstr("repeat: conform-failures/scalar-div-i16-x1/repeat.sh"));
  const std::string script = "conform-failures/scalar-div-i16-x1/repeat.sh";
  EXPECT_THAT(Shell(1, script), ContainsRegex("\nidle +MISMATCH "));
  EXPECT_THAT(Shell(1, script + " --target c"), ContainsRegex("\nc +ok "));
}

TEST(Matcher, AcceptsARightBackendAndExplainsAWrongOne) {
  LoadPlugin(BinaryDir() / "lib/libcli_test_plugin.so");
  const std::string text =
      "func twice(x: i32[n], out y: i32[n]) { parallel i in 0..n { y[i] = 2 * x[i] + 1 } }";
  EXPECT_THAT(text, MatchesInterpreterOn("c", {{{"n", 0}}, {{"n", 1001}}}));
  EXPECT_THAT(Parse(text), Not(MatchesInterpreterOn("idle")));

  testing::StringMatchResultListener explanation;
  EXPECT_FALSE(testing::ExplainMatchResult(MatchesInterpreterOn("idle", {{{"n", 0}}, {{"n", 5}}}),
                                           text, &explanation));
  EXPECT_THAT(explanation.str(), AllOf(HasSubstr("twice n=5: "), HasSubstr("y[")));
}

}  // namespace
}  // namespace codegen
