#include "codegen/llvm/machine.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <climits>
#include <filesystem>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "codegen/llvm/bridge/bridge.h"
#include "codegen/runtime/driver_support.h"
#include "runtime/cpu/cpu_features.h"
#include "runtime/cpu/host_cpu.h"
#include "support/disk_cache.h"

namespace codegen {

// NOLINTBEGIN(readability-identifier-naming): the JSON library finds these functions by name.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CpuTraits, vector_bytes, vector_registers, has_fma, has_rounding)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Machine, triple, architecture, cpu, feature_string, abi, traits,
                                   converts_f16, required_features)
// NOLINTEND(readability-identifier-naming)

namespace {

constexpr char kBridgeName[] = CODEGEN_LLVM_BRIDGE;

// Beside this library.
std::filesystem::path BridgePath() {
  Dl_info symbol = {};
  void* library = nullptr;
  char folder[PATH_MAX] = {};
  if (dladdr1(kBridgeName, &symbol, &library, RTLD_DL_LINKMAP) == 0 ||
      dlinfo(library, RTLD_DI_ORIGIN, folder) != 0) {
    throw InternalError("the loader does not know where the compiler's library is");
  }
  return std::filesystem::path(folder) / kBridgeName;
}

const SharedLibrary& Bridge() {
  static const SharedLibrary kBridge(BridgePath(), "the target llvm needs it, and LLVM 19");
  return kBridge;
}

// LLVM's answers are kept on disk, so that a process that only reads the cache never loads it.
Machine DescribeMachine(const TargetSpec& spec) {
  const std::optional<CacheEntry> entry = CacheEntry::For(
      fmt::format("machine {} {} {} {} {}", BuildIdOf(kBridgeName), LlvmIdentity(),
                  DescribeHostCpu().name, fmt::join(HostKernelFeatures(), ","), spec.ToString()));
  if (const std::optional<std::string> known = entry ? entry->Read() : std::nullopt) {
    return nlohmann::json::from_cbor(*known).get<Machine>();
  }
  Machine machine;
  Bridge().Get<decltype(codegen_llvm_describe)>("codegen_llvm_describe")(spec, machine);
  std::string bytes;
  nlohmann::json::to_cbor(machine, bytes);
  if (entry) entry->Write(bytes);
  return machine;
}

}  // namespace

Machine Machine::For(const TargetSpec& spec) {
  static std::mutex mutex;
  static std::map<std::string, Machine> known;
  const std::string text = spec.ToString();
  if (const std::lock_guard lock(mutex); known.contains(text)) return known.at(text);
  Machine machine = DescribeMachine(spec);
  const std::lock_guard lock(mutex);
  return known.emplace(text, std::move(machine)).first->second;
}

const std::string& LlvmIdentity() {
  static const std::string kIdentity = [] {
    std::string identity;
    for (const std::filesystem::path& file : {BridgePath(), {CODEGEN_LLVM_SHARED_LIBRARY}}) {
      std::error_code missing;
      identity += fmt::format("{} {} ", file_size(file, missing),
                              last_write_time(file, missing).time_since_epoch().count());
    }
    return identity;
  }();
  return kIdentity;
}

std::string CompileToObject(const std::string& source, const Machine& machine) {
  std::string object;
  Bridge().Get<decltype(codegen_llvm_compile)>("codegen_llvm_compile")(source, machine, object);
  return object;
}

}  // namespace codegen
