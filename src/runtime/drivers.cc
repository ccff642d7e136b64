#include "runtime/drivers.h"

#include <fmt/format.h>

#include <limits>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "codegen/runtime/device.h"
#include "codegen/support/error.h"
#include "runtime/faults.h"

namespace codegen {
namespace {

struct Entry {
  Driver driver;
  // Opening one driver's device can be slow, and must not hold up the others.
  std::mutex mutex;
  std::map<int, std::shared_ptr<Device>> devices;
};

struct Registry {
  // Recursive, because the built-in drivers register themselves during the first look-up.
  std::recursive_mutex mutex;
  bool has_builtins = false;
  std::map<std::string, Entry> entries;
};

Registry& TheRegistry() {
  // Never destroyed: by the time static objects are, a driver may have shut itself down.
  static Registry& registry = *new Registry;
  return registry;
}

template <typename Action>
decltype(auto) WithEntries(const Action& action) {
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  if (!std::exchange(registry.has_builtins, true)) RegisterBuiltinDrivers();
  return action(registry.entries);
}

Entry& FindEntry(const std::string& backend) {
  return WithEntries([&](auto& entries) -> Entry& {
    if (const auto found = entries.find(backend); found != entries.end()) return found->second;
    std::vector<std::string> names;
    for (const auto& [name, entry] : entries) names.push_back(name);
    throw Error(fmt::format("there is no driver for the target '{}'; there are drivers for: {}",
                            backend, fmt::join(names, ", ")));
  });
}

}  // namespace

void RegisterDriver(const std::string& backend, Driver driver) {
  if (!driver.list || !driver.open) {
    throw Error(fmt::format("the driver of '{}' needs both `list` and `open`", backend));
  }
  WithEntries([&](auto& entries) {
    const auto [entry, is_new] = entries.try_emplace(backend);
    if (!is_new) throw Error(fmt::format("the name '{}' is taken by another driver", backend));
    entry->second.driver = std::move(driver);
  });
}

bool HasDriver(const std::string& backend) {
  return WithEntries([&](const auto& entries) { return entries.contains(backend); });
}

std::vector<DeviceInfo> ListDevices(const std::string& backend) {
  return FindEntry(backend).driver.list();
}

std::shared_ptr<Device> OpenDevice(std::string_view target) {
  const TargetSpec spec = TargetSpec::Parse(target);
  Entry& entry = FindEntry(spec.backend);
  const int64_t number = spec.Integer("device", 0);
  if (number < 0 || number > std::numeric_limits<int>::max()) {
    throw Error(fmt::format("{} has no device {}", spec.backend, number));
  }
  const std::lock_guard lock(entry.mutex);
  std::shared_ptr<Device>& device = entry.devices[static_cast<int>(number)];
  if (!device) {
    device = entry.driver.open(static_cast<int>(number));
    if (!device) throw Error(fmt::format("{} has no device {}", spec.backend, number));
    const std::lock_guard state_lock(device->state().mutex);
    device->state().backends.insert(spec.backend);
  }
  return device;
}

}  // namespace codegen
