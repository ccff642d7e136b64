// The tuner may choose any value of any setting, so each must give right code.

#include "transform/schedule/settings.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "codegen/codegen/backend.h"
#include "common/environment.h"
#include "common/expect.h"
#include "common/targets.h"

namespace codegen {
namespace {

// Every setting at its first value, or its second, and so on round.
Schedule AllSettingsAt(size_t place) {
  std::string steps;
  for (const SettingInfo& setting : kSettings) {
    steps +=
        fmt::format("set {} {}\n", setting.name, setting.values()[place % setting.values().size()]);
  }
  return Schedule::Parse(steps);
}

using SettingsOn = TargetTest;

TEST_P(SettingsOn, MatchTheInterpreter) {
  const Program patterns = ParseFile(SourceDir() / "tests/schedule/patterns.ir");
  const Sizes sizes = {{"m", 21}, {"n", 132}, {"k", 70}};
  for (size_t place = 0; place < 8; place += IsFullRun() ? 1 : 5) {
    for (const char* name : {"narrow", "permute", "centred", "matmul_transposed"}) {
      SCOPED_TRACE(AllSettingsAt(place).ToString());
      const LoweredFunc& func = patterns[name];
      Sizes own;
      for (const Var& symbol : func.symbols) own[symbol->name] = sizes.at(symbol->name);
      ExpectMatches(Program{{func}}, GetParam(), {own},
                    {.sizes = own, .schedules = {{name, AllSettingsAt(place)}}});
    }
  }
}

std::vector<std::string> TargetsWithSettings() {
  std::vector<std::string> targets = TestTargets();
  std::erase_if(targets, [](const std::string& name) {
    return !IsFullRun() && name != "llvm" && name != "opencl" && name != "cuda";
  });
  return targets;
}
CODEGEN_INSTANTIATE_FOR_TARGETS(SettingsOn, TargetsWithSettings());

TEST(Settings, AreRefusedWithTheChoices) {
  const auto refusal = [](const char* cause) {
    return testing::ThrowsMessage<Error>(testing::HasSubstr(cause));
  };
  EXPECT_THAT([] { RuleSettings(Schedule::Parse("set nosuch 1")); }, refusal("tile_rows"));
  EXPECT_THAT([] { RuleSettings(Schedule::Parse("set stage_buffers 3")); }, refusal("1, 2"));
}

}  // namespace
}  // namespace codegen
