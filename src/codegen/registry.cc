#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "codegen/build_cache.h"
#include "codegen/codegen/backend.h"
#include "codegen/runtime/driver_support.h"
#include "runtime/drivers.h"
#include "transform/pipeline.h"

namespace codegen {

// Generated: calls the functions that the build lists in this library's CODEGEN_BUILTINS.
void RegisterBuiltinBackends();

namespace {

struct Registry {
  // Recursive, because built-in backends and plug-ins register themselves while it is held.
  std::recursive_mutex mutex;
  enum { kEmpty, kAddingBuiltins, kReady } stage = kEmpty;
  std::map<std::string, Backend> backends;
  std::set<std::string> builtins;
  std::set<void (*)()> plugins;
};

Registry& TheRegistry() {
  // Never destroyed, since modules that outlive main refer to their backends.
  static Registry& registry = *new Registry;
  return registry;
}

template <typename Action>
decltype(auto) WithRegistry(const Action& action) {
  Registry& registry = TheRegistry();
  const std::lock_guard lock(registry.mutex);
  if (registry.stage == Registry::kEmpty) {
    registry.stage = Registry::kAddingBuiltins;
    RegisterBuiltinBackends();
    registry.stage = Registry::kReady;
  }
  return action(registry);
}

Target MakeTarget(const Backend& backend, const TargetSpec& spec) {
  Target target = backend.make_target(spec);
  if (target.spec.backend.empty()) target.spec = spec;
  target.Validate();
  return target;
}

void CheckComplete(const Backend& backend) {
  if (backend.name.empty() || backend.name.find_first_of(":,= ") != std::string::npos) {
    throw Error(fmt::format("'{}' cannot name a backend", backend.name));
  }
  if (!backend.make_target || !(backend.generate || backend.execute)) {
    throw Error(fmt::format("the backend '{}' needs `make_target` and `generate`", backend.name));
  }
  std::vector<std::string> shared;
  for (const Pass& pass : StandardPasses()) shared.push_back(pass.name);
  for (const auto& [after, pass] : backend.passes) {
    if (std::ranges::find(shared, after) != shared.end()) continue;
    throw Error(fmt::format("the pass '{}' of {} follows '{}', but the shared passes are: {}",
                            pass.name, backend.name, after, fmt::join(shared, ", ")));
  }
}

}  // namespace

void RegisterBackend(Backend backend) {
  CheckComplete(backend);
  WithRegistry([&](Registry& registry) {
    const std::string name = backend.name;
    if (registry.backends.contains(name)) {
      throw Error(fmt::format("the name '{}' is taken by another backend", name));
    }
    // Making a Target can start a driver, and a program must not pay for those that it never uses.
    if (registry.stage == Registry::kReady) MakeTarget(backend, {name, {}});
    if (backend.driver && !HasDriver(name)) RegisterDriver(name, *backend.driver);
    if (registry.stage == Registry::kAddingBuiltins) registry.builtins.insert(name);
    registry.backends.emplace(name, std::move(backend));
  });
}

const Backend& FindBackend(const std::string& name) {
  return WithRegistry([&](const Registry& registry) -> const Backend& {
    const auto found = registry.backends.find(name);
    if (found != registry.backends.end()) return found->second;
    throw Error(fmt::format("there is no target '{}'; the targets are: {}", name,
                            fmt::join(BackendNames(), ", ")));
  });
}

bool IsBuiltinBackend(const std::string& name) {
  return WithRegistry([&](const Registry& registry) { return registry.builtins.contains(name); });
}

std::vector<std::string> BackendNames() {
  return WithRegistry([](const Registry& registry) {
    std::vector<std::string> names;
    for (const auto& [name, backend] : registry.backends) names.push_back(name);
    return names;
  });
}

Target ResolveTarget(std::string_view text) {
  const TargetSpec spec = TargetSpec::Parse(text);
  return MakeTarget(FindBackend(spec.backend), spec);
}

void LoadPlugin(const std::filesystem::path& path) {
  const auto refusal = [&](std::string_view reason) {
    return Error(fmt::format("cannot load the plug-in {}: {}", path.string(), reason));
  };
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) throw refusal("there is no such file");
  // A bare file name would be sought in the system's folders.
  const SharedLibrary library(std::filesystem::absolute(path).string(),
                              "a plug-in must be a shared library built against this release");
  const auto version = library.Find<int()>("codegen_plugin_interface");
  const auto register_backends = library.Find<void()>("codegen_plugin_register");
  if (version == nullptr) throw refusal("it does not use CODEGEN_PLUGIN");
  if (version() != kPluginInterface || register_backends == nullptr) {
    throw refusal(
        fmt::format("it was built for version {} of the plug-in interface, and this is "
                    "version {}; rebuild it",
                    version(), kPluginInterface));
  }
  WithRegistry([&](Registry& registry) {
    if (registry.plugins.contains(register_backends)) return;
    try {
      register_backends();
    } catch (const std::exception& error) {
      throw refusal(error.what());
    }
    registry.plugins.insert(register_backends);
  });
}

}  // namespace codegen
