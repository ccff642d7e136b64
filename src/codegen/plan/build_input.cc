#include "codegen/plan/build_input.h"

#include <fmt/format.h>

#include <set>
#include <string>

#include "codegen/ir/text.h"

namespace codegen {
namespace {

void CheckSizes(const Program& program, const std::map<std::string, int64_t>& sizes) {
  std::set<std::string> symbols;
  std::set<std::string> known;
  for (const LoweredFunc& func : program.functions) {
    for (const Var& symbol : func.symbols) symbols.insert(symbol->name);
    for (const Param& param : func.params) {
      if (param.scalar && param.scalar.type() == kIndex) known.insert(param.name());
    }
  }
  known.insert(symbols.begin(), symbols.end());
  for (const auto& [name, value] : sizes) {
    if (known.empty()) throw Error(fmt::format("there is no size '{}', nor any other", name));
    if (!known.contains(name)) {
      throw Error(
          fmt::format("there is no size '{}'; the sizes are: {}", name, fmt::join(known, ", ")));
    }
    if (value < 0 && symbols.contains(name)) {
      throw Error(fmt::format("the size '{}' is an extent, and cannot be {}", name, value));
    }
  }
}

}  // namespace

void CheckBuildInput(const Program& program, const BuildOptions& options) {
  std::set<std::string> names;
  for (const LoweredFunc& func : program.functions) {
    Verify(func);
    if (!names.insert(func.name).second) {
      throw SourceError(func.location, fmt::format("two functions are named '{}'", func.name));
    }
  }
  CheckSizes(program, options.sizes);
  for (const auto& [name, schedule] : options.schedules) {
    if (names.contains(name)) continue;
    throw Error(fmt::format("there is a schedule for '{}', but the functions are: {}", name,
                            fmt::join(names, ", ")));
  }
}

Schedule ScheduleOf(const LoweredFunc& func, const Program& program, const BuildOptions& options) {
  const auto given = options.schedules.find(func.name);
  if (given == options.schedules.end()) return {};
  Schedule schedule = given->second;
  schedule.intrinsics.insert(schedule.intrinsics.end(), program.intrinsics.begin(),
                             program.intrinsics.end());
  return schedule;
}

}  // namespace codegen
