#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "codegen/ir/nodes.h"

namespace codegen {

// One step of a schedule, such as {"split", {"i", "8"}}. docs/schedules.md lists them.
struct ScheduleStep {
  std::string name;
  std::vector<std::string> args;

  friend bool operator==(const ScheduleStep&, const ScheduleStep&) = default;
};

// A replayable list of steps that change how a function runs and not what it computes.
struct Schedule {
  std::vector<ScheduleStep> steps;
  // What a `use` step can name. Build adds those of the Program.
  std::vector<Helper> intrinsics = {};

  // One step a line, or separated by semicolons: "split i 8; vectorize i_in".
  static Schedule Parse(std::string_view text);
  std::string ToString() const;
};

// Throws Error, naming the step and the reason, if a step does not apply.
LoweredFunc ApplySchedule(const LoweredFunc& func, const Schedule& schedule);

}  // namespace codegen
