#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "arguments.h"
#include "codegen/runtime/device.h"
#include "codegen/support/file.h"
#include "commands/list.h"
#include "formats/tensor_file.h"
#include "formats/tensor_text.h"
#include "options.h"

namespace codegen::cli {
namespace {

namespace fs = std::filesystem;

using OutputPaths = std::map<std::string, std::string>;

Module LoadModule(const CommandLine& line) {
  if (line.Has("--schedule")) throw UsageError("--schedule needs an .ir file");
  Module module = Module::Load(line.Value("FILE"));
  if (!line.Has("--target")) return module;
  const TargetSpec built = TargetSpec::Parse(module.target());
  TargetSpec wanted = TargetSpec::Parse(line.Value("--target"));
  bool differs = wanted.backend != built.backend;
  for (const auto& [name, value] : wanted.options) {
    differs |= name != "device" && built.Option(name, "") != value;
  }
  if (differs) {
    throw Error(fmt::format("{} was built for {}, not for {}", line.Value("FILE"), module.target(),
                            wanted.ToString()));
  }
  return wanted.options.contains("device") ? module.On(OpenDevice(wanted.ToString())) : module;
}

Module ReadModule(const CommandLine& line) {
  if (fs::path(line.Value("FILE")).extension() == ".cgm") return LoadModule(line);
  const Program program{{ReadFunction(line)}};
  return Build(program, ReadTarget(line), ReadBuildOptions(line, program));
}

// Refuses now what would otherwise fail when some of the outputs have been written.
void CheckOutputs(const OutputPaths& paths, const std::vector<Parameter>& parameters) {
  std::set<fs::path> taken;
  for (const auto& [name, path] : paths) {
    if (FindParameter(parameters, name).access == Access::kIn) {
      throw Error(fmt::format("--out names '{}', which is an input", name));
    }
    const fs::path full = fs::weakly_canonical(fs::absolute(path));
    if (fs::is_directory(full)) throw Error(fmt::format("cannot write {}: it is a folder", path));
    if (!fs::is_directory(full.parent_path())) {
      throw Error(fmt::format("cannot write {}: its folder does not exist", path));
    }
    if (!taken.insert(full).second) throw UsageError(fmt::format("two outputs go to {}", path));
  }
}

ExitStatus Run(const CommandLine& line) {
  const OutputPaths paths = line.Assignments("--out");
  const Module module = ReadModule(line);
  const Function function = module[ChooseFunction(line, module.function_names())];
  CheckOutputs(paths, function.parameters());
  const std::vector<Tensor> outputs = function(ReadArguments(line, function.parameters()));
  module.device()->Synchronize();

  std::map<std::string, std::string> files;
  auto output = outputs.begin();
  for (const Parameter& parameter : function.parameters()) {
    if (parameter.access == Access::kIn) continue;
    const Tensor tensor = (output++)->CopyTo();
    if (const auto path = paths.find(parameter.name); path != paths.end()) {
      files[path->second] = EncodeTensorFile(path->second, tensor);
    } else if (paths.empty()) {
      fmt::print("{}: {} =\n{}\n", parameter.name, tensor.Describe(), FormatTensor(tensor));
    }
  }
  for (const auto& [path, contents] : files) WriteFileAtomically(path, contents);
  return ExitStatus::kSuccess;
}

}  // namespace

Command RunCommand() {
  return {"run",
          "Run a function on files",
          {Option{"FILE", "FILE", "An .ir file, or a .cgm module"}.Required(), FuncOption(),
           TargetOption(), ScheduleOption(), RecordsOption(), ArgOption(),
           Option{"--out", "NAME=FILE",
                  "Write an output as .npy, .png or .jpg; without this the outputs are printed"}
               .Repeated()},
          Run};
}

}  // namespace codegen::cli
