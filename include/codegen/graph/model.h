#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/graph/graph.h"
#include "codegen/runtime/module.h"

namespace codegen::graph {

// The inputs' sizes break something that the graph requires.
class ShapeError : public Error {
 public:
  using Error::Error;
};

struct CompileOptions {
  // Turning these off gives the same values, more slowly.
  bool fuse = true;
  bool fold_constants = true;
  bool choose_layouts = true;
  // Where the model runs. By default, the target's shared device.
  std::shared_ptr<Device> device = {};
  // Called on the compiling thread as functions are built. What it throws ends the compile.
  std::function<void(int done, int total)> progress = {};
};

// In bytes.
struct MemoryUse {
  int64_t weights = 0;
  // What the plan sets aside for the tensors between kernels.
  int64_t activations = 0;
  // The most that those alive at one time take, which no plan can beat.
  int64_t live_peak = 0;
};

// A compiled graph. Any thread may run it; runs of one Model take turns.
class Model {
 public:
  class Impl;
  explicit Model(std::shared_ptr<Impl> impl);

  const std::vector<Parameter>& inputs() const;
  const std::vector<Parameter>& outputs() const;
  std::shared_ptr<Device> device() const;

  // Checks the inputs, which may be on the host, and enqueues the work. The outputs are new tensors
  // on the device, in order.
  std::vector<Tensor> Run(const std::map<std::string, Tensor>& inputs) const;
  // Runs once, and times each kernel.
  std::vector<KernelTime> Profile(const std::map<std::string, Tensor>& inputs) const;

  // The distinct functions that were built, and how many calls of them a run makes.
  const Program& program() const;
  int call_count() const;
  // For these values of the symbols.
  MemoryUse Memory(const std::map<std::string, int64_t>& sizes = {}) const;

 private:
  std::shared_ptr<Impl> impl_;
};

Model Compile(const Graph& graph, std::string_view target, const CompileOptions& options = {});

}  // namespace codegen::graph
