#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "codegen/runtime/tensor.h"

namespace codegen {

struct Parameter {
  std::string name;
  DataType type;
  bool is_buffer = true;
  Access access = Access::kIn;
  // The extents as written, for messages: {"n", "c + 2"}.
  std::vector<std::string> shape;
};

// One launch of a kernel, timed on the host's clock from the start of its call.
struct KernelTime {
  std::string kernel;
  double start_seconds = 0;
  double seconds = 0;
  // The function that launched it.
  std::string function = {};
};

// JSON for chrome://tracing and Perfetto, with one track for each entry of `tracks`.
std::string ChromeTrace(const std::map<std::string, std::vector<KernelTime>>& tracks);

// One entry point of a Module, which it keeps alive. Any thread may call it.
class Function {
 public:
  class Impl;
  explicit Function(std::shared_ptr<Impl> impl);

  const std::string& name() const;
  const std::vector<Parameter>& parameters() const;

  // Checks the arguments, enqueues the work, and returns the `out` and `inout` tensors in order.
  // A host tensor given to another device is copied there, and back if it is written.
  std::vector<Tensor> operator()(const Arguments& arguments) const;
  // The same with every parameter given, in order, and nothing looked up by name. `workspace`, if
  // given, is a dense tensor on the device of at least WorkspaceBytes.
  void Launch(std::span<const Argument> arguments, const Tensor& workspace = {}) const;
  // Launch, but an `out` parameter may be a null tensor, which is replaced by a new one.
  void LaunchAllocating(std::span<Argument> arguments) const;
  int64_t WorkspaceBytes(std::span<const Argument> arguments) const;
  // Launch, but waits for each kernel and gives its time.
  std::vector<KernelTime> Profile(std::span<const Argument> arguments) const;

 private:
  std::shared_ptr<Impl> impl_;
};

// Compiled functions: device code and launch plans. The device is opened when first needed.
class Module {
 public:
  class Impl;
  explicit Module(std::shared_ptr<Impl> impl);

  // Throws Error, listing the functions, if there is none of that name.
  Function operator[](const std::string& name) const;
  std::vector<std::string> function_names() const;
  std::string target() const;
  // The generated source, less the fallback for tensors that need 64-bit indices.
  std::string source() const;
  std::shared_ptr<Device> device() const;

  // The same code for another device of the same backend.
  Module On(std::shared_ptr<Device> device) const;

  // Writes a .cgm file, whole or not at all.
  void Save(const std::filesystem::path& path) const;
  // A saved Model gives one function, "main", of its inputs and then its outputs.
  static Module Load(const std::filesystem::path& path);

  Impl& impl() const { return *impl_; }

 private:
  std::shared_ptr<Impl> impl_;
};

}  // namespace codegen
