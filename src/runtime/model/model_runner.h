#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "codegen/runtime/model.h"
#include "runtime/model/memory_plan.h"
#include "runtime/model/sizes.h"
#include "runtime/module/module_file.h"

namespace codegen {

// Places a model's tensors, and launches its steps.
class Model::Impl {
 public:
  // The weights are one for each slot of their kind, in order, and on any device.
  Impl(ModelPlan plan, std::vector<Module> modules, std::vector<Tensor> weights,
       std::shared_ptr<Device> device);
  // Without a device it takes the target's shared one.
  static std::shared_ptr<Impl> From(ModelFile file, std::shared_ptr<Device> device);

  const ModelPlan& plan() const { return plan_; }
  const std::shared_ptr<Device>& device() const { return device_; }
  const std::vector<Parameter>& inputs() const { return inputs_; }
  const std::vector<Parameter>& outputs() const { return outputs_; }

  // `given`, if any, are dense tensors on the device that receive the outputs.
  std::vector<Tensor> Run(const ModelInputs& inputs, std::span<const Tensor> given,
                          std::vector<KernelTime>* times);
  MemoryUse Memory(const std::map<std::string, int64_t>& symbols) const;
  // Throws Error if its target compiles nothing.
  ModelFile ToFile() const;

 private:
  // Of the activations, in order.
  std::vector<Lifetime> Lifetimes(ModelSizes& sizes) const;
  MemoryPlan PlanMemory(const std::vector<Lifetime>& lifetimes) const;
  void Resize(ModelSizes& sizes);
  void PlaceEnds(const ModelInputs& inputs, std::span<const Tensor> given, ModelSizes& sizes);
  void Launch(size_t step, ModelSizes& sizes, std::vector<KernelTime>* times);

  ModelPlan plan_;
  std::vector<Module> modules_;
  std::shared_ptr<Device> device_;
  bool can_divide_;
  std::vector<Parameter> inputs_;
  std::vector<Parameter> outputs_;
  std::vector<Function> functions_;
  std::vector<Tensor> weights_;

  std::mutex mutex_;
  // The values of the symbols in the last run, for which the activations have been placed.
  std::optional<std::vector<uint64_t>> placed_for_;
  // By slot. Inputs, outputs and aliases are null between runs.
  std::vector<Tensor> tensors_;
  std::vector<std::shared_ptr<codegen::Memory>> blocks_;
};

// The model as a module of one function.
Module AsModule(std::shared_ptr<Model::Impl> model);

}  // namespace codegen
