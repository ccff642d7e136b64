#include <fmt/core.h>

#include <sstream>

#include "codegen/ir/text.h"
#include "codegen/support/file.h"
#include "codegen/testing/fuzz.h"

namespace codegen {
namespace {

std::string Quoted(const std::string& word) {
  if (word.find_first_of(" '\"$&;|<>()*?`\\") == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

std::string AsComment(const std::string& text) {
  std::string comment;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) comment += "# " + line + "\n";
  return comment;
}

}  // namespace

std::string Finding::ToString() const {
  switch (kind) {
    case Kind::kPassed:
      return "it matches the interpreter";
    case Kind::kRefused:
      return "the target refuses it: " + message;
    case Kind::kMeaningless:
      return "the interpreter rejects it: " + message;
    case Kind::kPassFailed:
      return fmt::format("the pass '{}' is at fault: {}", subject, message);
    case Kind::kBackendFailed:
      return "the backend is at fault: " + message;
    default:
      return "a pass or the backend is at fault: " + message;
  }
}

std::string WriteReproducer(const Finding& finding, const std::string& target,
                            const std::filesystem::path& path,
                            const std::vector<std::string>& more_words) {
  const TestCase& test = finding.test;
  std::string command = fmt::format("codegen check {} --target {}", Quoted(path), Quoted(target));
  if (test.arguments.empty()) {
    for (const auto& [name, value] : test.sizes) {
      command += fmt::format(" --size {}={}", Quoted(name), value);
    }
    command += fmt::format(" --seed {}", test.seed);
  }
  if (!test.schedule.steps.empty()) {
    const std::filesystem::path schedule = std::filesystem::path(path).replace_extension(".steps");
    WriteFileAtomically(schedule, test.schedule.ToString());
    command += " --schedule " + Quoted(schedule);
  }
  if (finding.kind == Finding::Kind::kPassFailed) command += " --passes";
  for (const std::string& word : more_words) command += " " + Quoted(word);
  WriteFileAtomically(path, AsComment(command + "\n" + finding.ToString()) +
                                Print(Program{{test.func}, test.schedule.intrinsics}));
  return command;
}

}  // namespace codegen
