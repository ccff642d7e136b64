#include "options.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "codegen/codegen/backend.h"
#include "codegen/ir/text.h"
#include "codegen/support/file.h"
#include "numbers.h"

namespace codegen::cli {
namespace {

constexpr int64_t kMaxScheduleBytes = int64_t{1} << 20;

std::vector<std::string> FunctionNames(const Program& program) {
  std::vector<std::string> names;
  names.reserve(program.functions.size());
  for (const LoweredFunc& func : program.functions) names.push_back(func.name);
  return names;
}

// The symbols and integer parameters of `program`, and whether each is an index somewhere.
std::map<std::string, bool> SizeNames(const Program& program) {
  std::map<std::string, bool> is_index;
  for (const LoweredFunc& func : program.functions) {
    for (const Var& symbol : func.symbols) is_index[symbol->name] = true;
    for (const Param& param : func.params) {
      if (!param.scalar || !param.scalar.type().is_integer()) continue;
      is_index[param.name()] |= param.scalar.type().is_index();
    }
  }
  return is_index;
}

}  // namespace

Option PluginOption() {
  return Option{"--plugin", "LIB.so", "Load the backends of a plug-in"}.Repeated();
}

void LoadPlugins(const CommandLine& line) {
  for (const std::string& path : line.Values("--plugin")) LoadPlugin(path);
}

Option FileOption() { return Option{"FILE", "FILE", "An .ir file"}.Required(); }

Option FuncOption() { return {"--func", "NAME", "One function of the file"}; }

Program ReadProgram(const CommandLine& line) {
  const std::filesystem::path path = line.Value("FILE");
  if (path.extension() == ".cgm") {
    throw UsageError(
        fmt::format("{} is a compiled module, and this command needs its .ir file", path.string()));
  }
  Program program = ParseFile(path);
  if (program.functions.empty()) throw Error(fmt::format("{} has no `func`", path.string()));
  if (line.Has("--func")) return {{program[line.Value("--func")]}};
  return program;
}

LoweredFunc ReadFunction(const CommandLine& line) {
  const Program program = ReadProgram(line);
  return program[ChooseFunction(line, FunctionNames(program))];
}

std::string ChooseFunction(const CommandLine& line, const std::vector<std::string>& names) {
  if (line.Has("--func")) return line.Value("--func");
  if (names.size() == 1) return names.front();
  throw UsageError(fmt::format("choose a function of {} with --func: {}", line.Value("FILE"),
                               fmt::join(names, ", ")));
}

Option TargetOption() {
  return {"--target", "T", "A backend and its options, such as llvm or opengl:stage=fragment"};
}

std::string ReadTarget(const CommandLine& line) {
  const std::vector<std::string> names = BackendNames();
  return line.Value("--target", std::ranges::find(names, "llvm") != names.end() ? "llvm" : "c");
}

Option SizeOption() {
  return Option{"--size", "NAME=N", "The value of a symbol or an integer parameter"}.Repeated();
}

std::map<std::string, int64_t> ReadSizes(const CommandLine& line, const Program& program) {
  const std::map<std::string, bool> known = SizeNames(program);
  std::map<std::string, int64_t> sizes;
  for (const auto& [name, text] : line.Assignments("--size")) {
    const std::optional<int64_t> size = ParseNumber<int64_t>(text);
    if (!size) throw UsageError(fmt::format("--size {} expects an integer, not '{}'", name, text));
    if (!known.contains(name)) {
      std::vector<std::string> names;
      names.reserve(known.size());
      for (const auto& entry : known) names.push_back(entry.first);
      throw Error(fmt::format("there is no size '{}'; the sizes are: {}", name,
                              names.empty() ? "none" : fmt::to_string(fmt::join(names, ", "))));
    }
    sizes[name] = *size;
  }
  return sizes;
}

std::map<std::string, int64_t> IndexSizes(std::map<std::string, int64_t> sizes,
                                          const Program& program) {
  std::map<std::string, bool> is_index = SizeNames(program);
  std::erase_if(sizes, [&](const auto& size) { return !is_index[size.first]; });
  return sizes;
}

Option ScheduleOption() {
  return {"--schedule", "FILE", "Steps to apply before the default rules"};
}

Option RecordsOption() {
  return {"--records", "FILE", "The tuning records, if not the user's own; 'off' for none"};
}

BuildOptions ReadBuildOptions(const CommandLine& line, const Program& program) {
  BuildOptions options;
  options.sizes = IndexSizes(ReadSizes(line, program), program);
  if (line.Has("--records")) {
    options.records = line.Value("--records") == "off" ? "" : line.Value("--records");
  }
  if (line.Has("--schedule")) {
    options.schedules[ChooseFunction(line, FunctionNames(program))] =
        Schedule::Parse(ReadFile(line.Value("--schedule"), kMaxScheduleBytes));
  }
  return options;
}

}  // namespace codegen::cli
