#include "command.h"

#include <fmt/core.h>

#include <cmath>

#include "commands/list.h"
#include "numbers.h"

namespace codegen::cli {

std::vector<std::string> CommandLine::Values(const std::string& name) const {
  return Has(name) ? given_.at(name) : std::vector<std::string>();
}

std::string CommandLine::Value(const std::string& name, const std::string& fallback) const {
  return Has(name) ? given_.at(name).back() : fallback;
}

int64_t CommandLine::Count(const std::string& name, int64_t fallback) const {
  if (!Has(name)) return fallback;
  const std::optional<int64_t> count = ParseNumber<int64_t>(Value(name));
  if (count && *count >= 0) return *count;
  throw UsageError(fmt::format("{} expects a whole number from 0, not '{}'", name, Value(name)));
}

double CommandLine::Seconds(const std::string& name, double fallback) const {
  if (!Has(name)) return fallback;
  const std::optional<double> seconds = ParseNumber<double>(Value(name));
  if (seconds && *seconds >= 0 && std::isfinite(*seconds)) return *seconds;
  throw UsageError(fmt::format("{} expects a number of seconds, not '{}'", name, Value(name)));
}

std::map<std::string, std::string> CommandLine::Assignments(const std::string& name) const {
  std::map<std::string, std::string> assignments;
  for (const std::string& text : Values(name)) {
    const size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == text.size()) {
      throw UsageError(fmt::format("{} expects NAME=VALUE, not '{}'", name, text));
    }
    if (!assignments.emplace(text.substr(0, equals), text.substr(equals + 1)).second) {
      throw UsageError(fmt::format("{} gives '{}' twice", name, text.substr(0, equals)));
    }
  }
  return assignments;
}

std::vector<Command> AllCommands() {
#define CODEGEN_MAKE_COMMAND(function) function(),
  return {CODEGEN_COMMANDS(CODEGEN_MAKE_COMMAND)};
#undef CODEGEN_MAKE_COMMAND
}

}  // namespace codegen::cli
