#include <fmt/core.h>

#include <filesystem>

#include "commands/list.h"
#include "options.h"

namespace codegen::cli {
namespace {

ExitStatus BuildFile(const CommandLine& line) {
  const std::filesystem::path path = line.Value("-o");
  if (path.extension() != ".cgm") {
    throw UsageError(fmt::format("-o expects a .cgm file, not '{}'", path.string()));
  }
  const Program program = ReadProgram(line);
  Build(program, ReadTarget(line), ReadBuildOptions(line, program)).Save(path);
  return ExitStatus::kSuccess;
}

}  // namespace

Command BuildCommand() {
  return {"build",
          "Compile ahead of time",
          {FileOption(), FuncOption(), TargetOption(), SizeOption(), ScheduleOption(),
           Option{"-o", "OUT", "A .cgm module"}.Required()},
          BuildFile};
}

}  // namespace codegen::cli
