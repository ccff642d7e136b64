#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "codegen/transform/schedule.h"

namespace codegen {

Schedule Schedule::Parse(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  // Files that were joined have one each.
  std::string plain(text);
  for (size_t at = 0; (at = plain.find(kByteOrderMark, at)) != std::string::npos;) {
    plain.replace(at, kByteOrderMark.size(), kByteOrderMark.size(), ' ');
  }
  Schedule schedule;
  std::istringstream lines(plain);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream steps(line.substr(0, line.find('#')));
    for (std::string step; std::getline(steps, step, ';');) {
      std::istringstream stream(step);
      const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
      if (!words.empty()) schedule.steps.push_back({words[0], {words.begin() + 1, words.end()}});
    }
  }
  return schedule;
}

std::string Schedule::ToString() const {
  std::vector<std::string> lines;
  lines.reserve(steps.size());
  for (const ScheduleStep& step : steps) {
    lines.push_back(
        fmt::format("{}{}{}", step.name, step.args.empty() ? "" : " ", fmt::join(step.args, " ")));
  }
  return fmt::format("{}", fmt::join(lines, "; "));
}

}  // namespace codegen
