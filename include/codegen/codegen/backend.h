#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/ir/nodes.h"
#include "codegen/runtime/device.h"
#include "codegen/runtime/tensor.h"
#include "codegen/target/target.h"
#include "codegen/transform/pass.h"

namespace codegen {

// One kernel, legal for its Target. docs/backends.md says what its body can hold.
struct Kernel {
  KernelSignature signature;
  // The variable or buffer behind each of signature.params.
  std::vector<Param> params;
  // The width of `index` in this kernel, 32 or 64.
  int index_bits = 32;
  // The helpers that the body calls, callees first. Intrinsics that the Target has are left out.
  std::vector<Helper> helpers;
  // The group loops, then shared allocations, then the thread loops. Each of these loops starts at
  // 0 and spans the launch exactly, so a backend only binds its variable. A kernel of one
  // invocation may have none.
  Stmt body;
};

// A backend's own pass, and the shared pass that it follows.
struct BackendPass {
  std::string after;
  Pass pass;
};

struct Backend {
  std::string name;
  // One line for `codegen devices`.
  std::string summary;
  // Reads the options and declares the capabilities. It may ask a device that is present, and must
  // give a portable Target if none is.
  std::function<Target(const TargetSpec&)> make_target;
  // Reads nothing but its arguments.
  std::function<DeviceCode(const std::vector<Kernel>&, const Target&)> generate;
  // Optional: turns the source into `binary` with a host tool. Emitting source skips it.
  std::function<void(DeviceCode&, const Target&)> compile = {};
  std::vector<BackendPass> passes = {};
  // Registered under `name`, unless the runtime has a driver for it already.
  std::optional<Driver> driver = {};
  // In place of `generate`, for a backend that runs a function as it stands, on host tensors.
  std::function<void(const LoweredFunc&, const Arguments&)> execute = {};
  // Optional: names whatever outside the Target changes the code, such as a compiler's version. It
  // is part of the key in the compile cache, which serves built-in backends only.
  std::function<std::string(const Target&)> toolchain = {};
};

// Throws Error if the name is taken or the default Target contradicts itself.
void RegisterBackend(Backend backend);
// Throws Error, listing the known ones, if there is no such backend.
const Backend& FindBackend(const std::string& name);
std::vector<std::string> BackendNames();

// The Target for a string such as "opengl:stage=fragment".
Target ResolveTarget(std::string_view text);

// Changes whenever the public headers change in a way that breaks a compiled plug-in.
inline constexpr int kPluginInterface = 1;

// Loads a shared library that uses CODEGEN_PLUGIN, and has it register its backends. Throws Error
// with the reason if it cannot. Loading a library again does nothing.
void LoadPlugin(const std::filesystem::path& path);

}  // namespace codegen

// Makes a shared library a plug-in. The body follows:
//   CODEGEN_PLUGIN() { codegen::RegisterBackend(MyBackend()); }
#define CODEGEN_PLUGIN()                                                     \
  extern "C" [[gnu::visibility("default")]] int codegen_plugin_interface() { \
    return ::codegen::kPluginInterface;                                      \
  }                                                                          \
  extern "C" [[gnu::visibility("default")]] void codegen_plugin_register()
