#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "codegen/runtime/module.h"
#include "codegen/support/error.h"

namespace codegen {

// The inputs' sizes break something that a model requires.
class ShapeError : public Error {
 public:
  using Error::Error;
};

// In bytes.
struct MemoryUse {
  int64_t weights = 0;
  // What the plan sets aside for the tensors between kernels.
  int64_t activations = 0;
  // The most that those alive at one time take, which no plan can beat.
  int64_t live_peak = 0;
};

// A compiled graph: kernels, weights and a memory plan. Any thread may run it; runs take turns.
class Model {
 public:
  class Impl;
  explicit Model(std::shared_ptr<Impl> impl);

  const std::vector<Parameter>& inputs() const;
  const std::vector<Parameter>& outputs() const;
  std::string target() const;
  std::shared_ptr<Device> device() const;
  // What the importer stored with it.
  const std::string& metadata() const;

  // Checks the inputs, which may be on the host, and enqueues the work. The outputs are new tensors
  // on the device, in order.
  std::vector<Tensor> Run(const std::map<std::string, Tensor>& inputs) const;
  // Runs once, and times each kernel.
  std::vector<KernelTime> Profile(const std::map<std::string, Tensor>& inputs) const;

  // The text of the distinct functions that were built, and how many calls of them a run makes.
  const std::string& ir() const;
  int call_count() const;
  // The values that these inputs give the symbols.
  std::map<std::string, int64_t> SizesOf(const std::map<std::string, Tensor>& inputs) const;
  // For these values of the symbols.
  MemoryUse Memory(const std::map<std::string, int64_t>& sizes = {}) const;

  // Writes a .cgm file, whole or not at all. Module::Load opens it too, as one function, "main".
  void Save(const std::filesystem::path& path) const;
  // On the host the weights stay mapped: the file may be replaced or removed, but not overwritten.
  // Without a device it takes the target's shared one.
  static Model Load(const std::filesystem::path& path, std::shared_ptr<Device> device = nullptr);

 private:
  std::shared_ptr<Impl> impl_;
};

}  // namespace codegen
