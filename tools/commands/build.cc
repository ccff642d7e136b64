#include <fmt/core.h>

#include <filesystem>

#include "codegen/codegen/aot.h"
#include "commands/list.h"
#include "options.h"

namespace codegen::cli {
namespace {

ExitStatus BuildFile(const CommandLine& line) {
  const std::filesystem::path path = line.Value("-o");
  const bool is_module = path.extension() == ".cgm";
  if (!is_module && path.extension() != ".c" && path.extension() != ".o") {
    throw UsageError(fmt::format("-o expects a .cgm, .c or .o file, not '{}'", path.string()));
  }
  const std::string prefix = line.Value("--prefix", "");
  if (is_module && !prefix.empty()) throw UsageError("--prefix is for .c and .o files");
  const Program program = ReadProgram(line);
  const BuildOptions options = ReadBuildOptions(line, program);
  if (is_module) {
    Build(program, ReadTarget(line), options).Save(path);
  } else {
    BuildAheadOfTime(program, path, {line.Value("--target", ""), prefix, options});
  }
  return ExitStatus::kSuccess;
}

}  // namespace

Command BuildCommand() {
  return {"build",
          "Compile ahead of time",
          {FileOption(), FuncOption(), TargetOption(), SizeOption(), ScheduleOption(),
           RecordsOption(), Option{"--prefix", "TEXT", "What starts the C name of each function"},
           Option{"-o", "OUT", "A .cgm module, or a .c or .o file with a header"}.Required()},
          BuildFile};
}

}  // namespace codegen::cli
