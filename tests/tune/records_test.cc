#include "codegen/records.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "codegen/codegen/backend.h"
#include "codegen/support/file.h"
#include "common/expect.h"
#include "common/scratch.h"

namespace codegen {
namespace {

using testing::HasSubstr;

class Records : public testing::Test {
 protected:
  TuningRecord RecordFor(int64_t n, const std::string& schedule) const {
    return {FunctionKey(func_), {{"n", n}}, "c", ListDevices("c").at(0).name, schedule, 1, 2};
  }
  std::string Source() const { return Emit({{func_}}, ResolveTarget("c"), {.records = path_}); }
  size_t VariantCount() const { return TunedVariants(path_, func_, ResolveTarget("c")).size(); }

  const ScratchFolder scratch_;
  const std::filesystem::path path_ = scratch_ / "new/records.jsonl";
  LoweredFunc func_ =
      ParseFunc("func twice(x: i32[n], out y: i32[n]) { parallel i in 0..n { y[i] = 2 * x[i] } }");
};

TEST_F(Records, ServeLaterBuildsUnderAnyNameAndLeaveOtherSizesRight) {
  const std::string plain = Source();
  SaveRecord(path_, RecordFor(77, "split i 7; unroll i_in"));
  EXPECT_NE(Source(), plain);
  EXPECT_EQ(Emit({{func_}}, ResolveTarget("c"), {.records = ""}), plain);
  func_.name = "renamed";
  EXPECT_EQ(VariantCount(), 1);
  ExpectMatches(Program{{func_}}, "c", {{{"n", 77}}, {{"n", 78}}}, {.records = path_});
}

TEST_F(Records, AreForOneTargetAndDevice) {
  TuningRecord record = RecordFor(77, "");
  record.device = "another";
  SaveRecord(path_, record);
  record = RecordFor(77, "");
  record.target = "llvm";
  SaveRecord(path_, record);
  EXPECT_EQ(VariantCount(), 0);
}

TEST_F(Records, ThatAreDamagedOrOutdatedAreReportedSkippedAndKept) {
  SaveRecord(path_, RecordFor(1, "split nosuch 2"));
  SaveRecord(path_, RecordFor(2, ""));
  const std::string sound = ReadFile(path_);
  const std::string others =
      sound.substr(0, 40) + "\n{\"version\": 2}\n" + std::string(9999, '[') + "\n";
  WriteFileAtomically(path_, others + sound);
  testing::internal::CaptureStderr();
  EXPECT_EQ(VariantCount(), 1);
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::AllOf(HasSubstr("line 1 is skipped"), HasSubstr("version 2"),
                             HasSubstr("line 3 is skipped"), HasSubstr("no longer applies")));
  SaveRecord(path_, RecordFor(1, ""));
  EXPECT_THAT(ReadFile(path_), testing::StartsWith(others));
  EXPECT_EQ(VariantCount(), 2);
}

TEST_F(Records, SurviveAnEditorsByteOrderMarkAndLineEnds) {
  SaveRecord(path_, RecordFor(2, ""));
  const std::string sound = ReadFile(path_);
  WriteFileAtomically(path_, "\xEF\xBB\xBF" + sound.substr(0, sound.size() - 1) + "\r\n\r\n");
  EXPECT_EQ(VariantCount(), 1);
}

TEST_F(Records, OfConcurrentWritersAreAllKept) {
  {
    std::vector<std::jthread> writers(8);
    for (size_t i = 0; i < writers.size(); ++i) {
      writers[i] = std::jthread(SaveRecord, path_, RecordFor(static_cast<int64_t>(i), ""));
    }
  }
  EXPECT_EQ(VariantCount(), 8);
}

}  // namespace
}  // namespace codegen
