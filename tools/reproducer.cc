#include "reproducer.h"

#include <fmt/core.h>

#include "codegen/support/file.h"
#include "formats/npy.h"

namespace codegen::cli {
namespace {

namespace fs = std::filesystem;

std::string ShellWord(const std::string& word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace

fs::path WriteReproducer(const fs::path& folder, std::string_view source,
                         const Arguments& arguments, const std::string& target,
                         const CommandLine& line) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Error(fmt::format("cannot make {}: {}", folder.string(), error.message()));
  WriteFileAtomically(folder / "case.ir", source);

  std::string script =
      fmt::format("#!/bin/sh\ncd \"$(dirname \"$0\")\" &&\nexec {} check case.ir --target {}",
                  ShellWord(fs::read_symlink("/proc/self/exe", error).string()), ShellWord(target));
  for (const std::string& plugin : line.Values("--plugin")) {
    script += " --plugin " + ShellWord(fs::exists(plugin) ? fs::absolute(plugin).string() : plugin);
  }
  for (const auto& [name, argument] : arguments) {
    const auto* tensor = std::get_if<Tensor>(&argument);
    const std::string value =
        tensor != nullptr ? name + ".npy" : std::get<Scalar>(argument).ToString();
    if (tensor != nullptr) WriteFileAtomically(folder / value, EncodeNpy(tensor->CopyTo()));
    script += " \\\n  --arg " + ShellWord(name + "=" + value);
  }
  fs::path path = folder / "repeat.sh";
  WriteFileAtomically(path, script + " \"$@\"\n");
  fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add, error);
  return path;
}

}  // namespace codegen::cli
