#include <fmt/core.h>

#include <filesystem>

#include "arguments.h"
#include "codegen/ir/text.h"
#include "codegen/testing/fuzz.h"
#include "commands/list.h"
#include "isolation_options.h"
#include "options.h"

namespace codegen::cli {
namespace {

TestCase ReadTestCase(const CommandLine& line) {
  const Program program = ReadProgram(line);
  TestCase test{ReadFunction(line)};
  test.schedule = ReadBuildOptions(line, program).schedules[test.func.name];
  test.schedule.intrinsics = program.intrinsics;
  test.sizes = ReadSizes(line, program);
  // As in `check`, sizes ask for their own variant too.
  test.is_specialized = !test.sizes.empty();
  test.seed = line.Count("--seed", 1);
  if (line.Has("--arg")) test.arguments = ReadArguments(line, ParametersOf(test.func));
  return test;
}

// The plug-ins, and those of --arg that `func` still takes.
std::vector<std::string> WordsToRepeat(const CommandLine& line, const LoweredFunc& func) {
  const std::map<std::string, std::string> given = line.Assignments("--arg");
  std::vector<std::string> words = PluginWords(line);
  for (const Param& param : func.params) {
    if (!given.contains(param.name())) continue;
    words.insert(words.end(), {"--arg", param.name() + "=" + given.at(param.name())});
  }
  return words;
}

ExitStatus RunReducer(const CommandLine& line) {
  TestCase test = ReadTestCase(line);
  const std::string target = ReadTarget(line);
  const std::filesystem::path path = line.Value(
      "--out", std::filesystem::path(line.Value("FILE")).stem().string() + "-reduced.ir");
  const auto write = [&](const Finding& finding) {
    return WriteReproducer(finding, target, path, WordsToRepeat(line, finding.test.func));
  };
  const bool has_variant = std::exchange(test.is_specialized, false);
  Finding finding = Reduce(test, target, write, ReadWorkerOptions(line));
  if (!finding.failed() && has_variant) {
    test.is_specialized = true;
    finding = Reduce(test, target, write, ReadWorkerOptions(line));
  }
  if (!finding.failed()) {
    throw Error(fmt::format("{} does not fail on {}, so there is nothing to reduce: {}",
                            test.func.name, target, finding.ToString()));
  }
  const std::string command = write(finding);
  fmt::print("{}\n{}{}\nTo repeat it:\n  {}\n", Print(finding.test.func),
             finding.test.schedule.ToString(), finding.ToString(), command);
  return ExitStatus::kSuccess;
}

}  // namespace

Command ReduceCommand() {
  return {"reduce",
          "Shrink a function that fails on a target",
          {FileOption(),
           FuncOption(),
           TargetOption(),
           SizeOption(),
           ScheduleOption(),
           ArgOption(),
           {"--seed", "S", "Seeds the generated inputs (1)"},
           {"--passes", "", "Accepted as in `check`; the passes are always interpreted"},
           {"--out", "FILE", "Where the result goes (NAME-reduced.ir)"},
           JobsOption(),
           TimeoutOption()},
          RunReducer};
}

}  // namespace codegen::cli
