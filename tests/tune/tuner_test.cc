#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "codegen/codegen/backend.h"
#include "codegen/records.h"
#include "codegen/support/file.h"
#include "codegen/tune/tune.h"
#include "common/expect.h"
#include "common/scratch.h"

namespace codegen {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Tuning : public testing::Test {
 protected:
  Tuning() { LoadPlugin(CODEGEN_MOODY_PLUGIN); }

  std::vector<TuningRecord> Recorded() const {
    return FindRecords(options_.records, func_, TargetSpec::Parse("moody"));
  }

  const ScratchFolder folder_;
  const LoweredFunc func_ = ParseFunc(
      "func add(a: f32[n], b: f32[n], out y: f32[n]) { parallel i in 0..n { y[i] = a[i] + b[i] } "
      "}");
  TuneOptions options_ = {.sizes = {{"n", 600000}},
                          .seconds = 600,
                          .timeout_seconds = 8,
                          .records = folder_ / "records.jsonl",
                          .failures = folder_ / "failures"};
};

TEST_F(Tuning, AWrongCandidateIsDroppedAndLeavesAReproducer) {
  // The wrong one must race the default to be looked at. Another that won by luck first could have
  // the same schedule, so all others are kept back.
  Tuner tuner(func_, "moody", options_);
  TrialRunner runner;
  const std::string of_the_default = tuner.NextTrial().value_or("");
  tuner.Answer(of_the_default, runner.Run(of_the_default));
  while (const std::optional<std::string> trial = tuner.NextTrial()) {
    if (trial->find("task_work 32768") != std::string::npos) {
      tuner.Answer(*trial, runner.Run(*trial));
    } else {
      tuner.Fail(*trial, "it is kept back");
    }
    if (std::filesystem::exists(options_.failures)) break;
  }
  EXPECT_THAT(tuner.result().dropped,
              Contains(AllOf(HasSubstr("32768"), HasSubstr("it is wrong"))));
  EXPECT_THAT(tuner.result().schedule.value_or(""), testing::Not(HasSubstr("32768")));
  std::filesystem::path reproducer = *std::filesystem::directory_iterator(options_.failures);
  EXPECT_THAT(ReadFile(reproducer.replace_extension(".ir")), HasSubstr("func add"));
  EXPECT_THAT(ReadFile(reproducer.replace_extension(".steps")), HasSubstr("32768"));
}

TEST_F(Tuning, FindsAndRecordsTheWinnerAmongCrashesAndHangs) {
  struct Enough {};
  TuneResult last;
  const auto until_all_is_seen = [&](const TuneResult& now) {
    last = now;
    const auto was_dropped = [&](const char* steps) {
      return testing::Matches(Contains(HasSubstr(steps)))(now.dropped);
    };
    if (was_dropped("task_work 2048") && was_dropped("task_work 8192") &&
        now.seconds * 10 < now.default_seconds) {
      throw Enough();
    }
  };
  // This is also what an interruption does.
  EXPECT_THROW(Tune(func_, "moody", options_, until_all_is_seen), Enough);
  EXPECT_THAT(last.dropped, Contains(AllOf(HasSubstr("2048"), HasSubstr("crashed"))));
  EXPECT_THAT(last.dropped, Contains(AllOf(HasSubstr("8192"), HasSubstr("8 seconds"))));
  ASSERT_EQ(Recorded().size(), 1);
  EXPECT_EQ(Recorded()[0].schedule, last.schedule);
  ExpectMatches(Program{{func_}}, "moody", {options_.sizes, {{"n", 5}}},
                {.records = options_.records});
}

TEST_F(Tuning, RefusesWhatItCannotStartOn) {
  EXPECT_THAT([&] { Tune(func_, "c", {}); },
              ThrowsMessage<Error>(HasSubstr("needs a value for n")));
  EXPECT_THAT([&] { Tune(func_, "nosuch", options_); }, ThrowsMessage<Error>(HasSubstr("nosuch")));
  EXPECT_THAT([] { TrialRunner().Run("[1"); }, ThrowsMessage<Error>(HasSubstr("no message")));
}

}  // namespace
}  // namespace codegen
