#include "transform/schedule/settings.h"

#include <fmt/format.h>

#include <algorithm>

namespace codegen {

std::span<const int64_t> SettingInfo::values() const {
  return {choices.begin(), std::ranges::find(choices, 0)};
}

RuleSettings::RuleSettings(const Schedule& schedule) {
  for (const ScheduleStep& step : schedule.steps) {
    if (step.name != "set") continue;
    if (step.args.size() != 2) throw Error("the form is 'set NAME VALUE'");
    const auto* info = std::ranges::find(kSettings, step.args[0], &SettingInfo::name);
    if (info == std::end(kSettings)) {
      std::vector<std::string_view> names;
      for (const SettingInfo& each : kSettings) names.push_back(each.name);
      throw Error(fmt::format("there is no setting '{}'; the settings are: {}", step.args[0],
                              fmt::join(names, ", ")));
    }
    const std::span<const int64_t> values = info->values();
    const auto value =
        std::ranges::find(values, step.args[1], [](int64_t each) { return std::to_string(each); });
    if (value == values.end()) {
      throw Error(fmt::format("{} is one of {}, not '{}'", info->name, fmt::join(values, ", "),
                              step.args[1]));
    }
    values_[info - kSettings] = *value;
  }
}

bool ChangesLoops(const Schedule& schedule) {
  return std::ranges::any_of(schedule.steps, [](const auto& step) { return step.name != "set"; });
}

}  // namespace codegen
