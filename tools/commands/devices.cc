#include <fmt/format.h>

#include "codegen/codegen/backend.h"
#include "commands/list.h"

namespace codegen::cli {
namespace {

void PrintDevices(const std::string& backend, bool with_features) {
  const std::vector<DeviceInfo> devices = ListDevices(backend);
  if (devices.empty()) fmt::print("  no device\n");
  for (size_t i = 0; i < devices.size(); ++i) {
    const DeviceInfo& device = devices[i];
    fmt::print("  device={}  {}{}\n", i, device.name,
               device.details.empty() ? "" : fmt::format(" ({})", device.details));
    if (with_features && !device.features.empty()) {
      fmt::print("            {}\n", fmt::join(device.features, " "));
    }
  }
}

ExitStatus Devices(const CommandLine& line) {
  for (const std::string& backend : BackendNames()) {
    fmt::print("{}: {}\n", backend, FindBackend(backend).summary);
    try {
      PrintDevices(backend, line.Has("--features"));
    } catch (const Error& error) {
      fmt::print("  unavailable: {}\n", error.what());
    }
  }
  return ExitStatus::kSuccess;
}

}  // namespace

Command DevicesCommand() {
  return {"devices",
          "List the targets and the devices that each can run on",
          {{"--features", "", "Also list each device's features"}},
          Devices};
}

}  // namespace codegen::cli
