#include <nlohmann/json.hpp>

#include "codegen/runtime/module.h"

namespace codegen {

std::string ChromeTrace(const std::map<std::string, std::vector<KernelTime>>& tracks) {
  using nlohmann::json;
  constexpr double kMicroseconds = 1e6;
  json events = json::array();
  int track = 0;
  for (const auto& [name, times] : tracks) {
    ++track;
    events.push_back({{"ph", "M"},
                      {"name", "thread_name"},
                      {"pid", 1},
                      {"tid", track},
                      {"args", {{"name", name}}}});
    for (const KernelTime& time : times) {
      events.push_back({{"ph", "X"},
                        {"name", time.kernel},
                        {"pid", 1},
                        {"tid", track},
                        {"ts", time.start_seconds * kMicroseconds},
                        {"dur", time.seconds * kMicroseconds}});
    }
  }
  const json trace = {{"traceEvents", events}};
  return trace.dump(1, ' ', false, json::error_handler_t::replace) + "\n";
}

}  // namespace codegen
