#include "runtime/model/model_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "runtime/module/impl.h"
#include "runtime/strides.h"

namespace codegen {
namespace {

// The coarsest alignment that a device is known to ask of a part of an allocation.
constexpr int64_t kDeviceAlignment = 512;

// Into parts that overlap, as those of an arena do.
bool CanDivideMemory(Device& device) {
  const auto memory = device.AllocatePadded(2 * kDeviceAlignment);
  const auto part = device.Slice(memory, kDeviceAlignment, kDeviceAlignment);
  return part && device.Slice(memory, kDeviceAlignment, kDeviceAlignment);
}

}  // namespace

Model::Impl::Impl(ModelPlan plan, std::vector<Module> modules, std::vector<Tensor> weights,
                  std::shared_ptr<Device> device)
    : plan_(std::move(plan)),
      modules_(std::move(modules)),
      device_(std::move(device)),
      can_divide_(CanDivideMemory(*device_)),
      tensors_(plan_.slots.size()) {
  const std::vector<Parameter>& parameters = plan_.interface.parameters;
  const auto first_output = parameters.begin() + static_cast<ptrdiff_t>(plan_.input_count());
  inputs_.assign(parameters.begin(), first_output);
  outputs_.assign(first_output, parameters.end());
  for (size_t i = 0; i < outputs_.size(); ++i) outputs_[i].name = plan_.outputs[i].name;
  for (const ModelStep& step : plan_.steps)
    functions_.push_back(modules_[step.module][step.function]);
  for (size_t i = 0; i < plan_.slots.size(); ++i) {
    if (plan_.slots[i].kind != SlotKind::kWeights) continue;
    const Tensor given = std::move(weights.at(weights_.size()));
    const bool is_usable = device_->is_host() && given.device()->is_host() && given.is_dense();
    tensors_[i] = weights_.emplace_back(is_usable ? given : given.CopyTo(device_));
  }
}

std::shared_ptr<Model::Impl> Model::Impl::From(ModelFile file, std::shared_ptr<Device> device) {
  if (!device) device = OpenDevice(file.plan.target);
  std::vector<Module> modules;
  for (ModulePlan& module : file.modules)
    modules.push_back(MakeModule(std::move(module)).On(device));
  return std::make_shared<Impl>(std::move(file.plan), std::move(modules), std::move(file.weights),
                                device);
}

ModelFile Model::Impl::ToFile() const {
  ModelFile file = {plan_, {}, {}};
  for (const Module& module : modules_) file.modules.push_back(module.impl().compiled_plan());
  for (const Tensor& each : weights_) {
    file.weights.push_back(each.device()->is_host() ? each : each.CopyTo());
  }
  return file;
}

std::vector<Tensor> Model::Impl::Run(const ModelInputs& inputs, std::span<const Tensor> given,
                                     std::vector<KernelTime>* times) {
  ModelSizes sizes(plan_, inputs);
  sizes.CheckInputs(inputs);
  const std::lock_guard lock(mutex_);
  if (placed_for_ != sizes.values()) Resize(sizes);
  const auto release_ends = [](Impl* self) {
    for (size_t i = 0; i < self->tensors_.size(); ++i) {
      const SlotKind kind = self->plan_.slots[i].kind;
      if (kind != SlotKind::kWeights && kind != SlotKind::kActivation) self->tensors_[i] = {};
    }
  };
  const std::unique_ptr<Impl, decltype(release_ends)> at_exit(this, release_ends);
  PlaceEnds(inputs, given, sizes);

  const auto start = std::chrono::steady_clock::now();
  for (size_t step = 0; step < plan_.steps.size(); ++step) {
    if (times == nullptr) {
      Launch(step, sizes, nullptr);
      continue;
    }
    const std::chrono::duration<double> before = std::chrono::steady_clock::now() - start;
    const size_t first = times->size();
    Launch(step, sizes, times);
    for (KernelTime& time : std::span(*times).subspan(first)) time.start_seconds += before.count();
  }
  std::vector<Tensor> results;
  results.reserve(plan_.outputs.size());
  for (const ModelOutput& output : plan_.outputs) results.push_back(tensors_[output.slot]);
  return results;
}

MemoryUse Model::Impl::Memory(const std::map<std::string, int64_t>& symbols) const {
  ModelSizes sizes(plan_, symbols);
  sizes.CheckRequirements();
  const std::vector<Lifetime> lifetimes = Lifetimes(sizes);
  MemoryUse use = {.activations = PlanMemory(lifetimes).bytes(), .live_peak = LivePeak(lifetimes)};
  for (const Tensor& each : weights_) use.weights += each.bytes();
  return use;
}

std::vector<Lifetime> Model::Impl::Lifetimes(ModelSizes& sizes) const {
  const std::vector<ModelSlot>& slots = plan_.slots;
  std::vector<Lifetime> all(slots.size());
  for (size_t step = 0; step < plan_.steps.size(); ++step) {
    for (const auto& [source, result, scalar] : plan_.steps[step].operands) {
      if (result >= 0) all[result] = {sizes.BytesOf(slots[result]), step, step};
      if (source < 0) continue;
      all[slots[source].kind == SlotKind::kAlias ? slots[source].owner : source].last = step;
    }
  }
  std::vector<Lifetime> activations;
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].kind == SlotKind::kActivation) activations.push_back(all[i]);
  }
  return activations;
}

MemoryPlan Model::Impl::PlanMemory(const std::vector<Lifetime>& lifetimes) const {
  if (!can_divide_) return PlanBlocks(lifetimes);
  MemoryPlan arena =
      PlanArena(lifetimes, device_->is_host() ? kAllocationPadding : kDeviceAlignment);
  const bool fits = static_cast<uint64_t>(arena.bytes()) <= device_->info().max_allocation_bytes;
  return fits ? arena : PlanBlocks(lifetimes);
}

// Places the activations for new sizes. A block is replaced only by a larger one.
void Model::Impl::Resize(ModelSizes& sizes) {
  sizes.CheckRequirements();
  const std::vector<Lifetime> lifetimes = Lifetimes(sizes);
  const MemoryPlan memory = PlanMemory(lifetimes);
  placed_for_.reset();
  std::vector<size_t> activations;
  for (size_t i = 0; i < tensors_.size(); ++i) {
    if (plan_.slots[i].kind == SlotKind::kActivation) tensors_[activations.emplace_back(i)] = {};
  }
  blocks_.resize(std::max(blocks_.size(), memory.blocks.size()));
  for (size_t i = 0; i < memory.blocks.size(); ++i) {
    if (blocks_[i] && std::cmp_greater_equal(blocks_[i]->bytes(), memory.blocks[i])) continue;
    blocks_[i] = nullptr;
    blocks_[i] = device_->AllocatePadded(memory.blocks[i]);
  }
  for (size_t i = 0; i < activations.size(); ++i) {
    const ModelSlot& slot = plan_.slots[activations[i]];
    const auto [block, offset] = memory.places[i];
    const int64_t bytes = RoundUp(std::max<int64_t>(lifetimes[i].bytes, 1), kAllocationPadding);
    const auto part = can_divide_ ? device_->Slice(blocks_[block], offset, bytes) : blocks_[block];
    tensors_[activations[i]] = Tensor(device_, part, slot.type, sizes.ShapeOf(slot));
  }
  placed_for_ = sizes.values();
}

// Fills the slots of inputs, outputs and aliases.
void Model::Impl::PlaceEnds(const ModelInputs& inputs, std::span<const Tensor> given,
                            ModelSizes& sizes) {
  for (size_t i = 0; i < given.size(); ++i) {
    const ModelSlot& slot = plan_.slots[plan_.outputs[i].slot];
    const int32_t owner = slot.kind == SlotKind::kAlias ? slot.owner : plan_.outputs[i].slot;
    tensors_[owner] = Reshaped(given[i], sizes.ShapeOf(plan_.slots[owner]));
  }
  for (size_t i = 0; i < tensors_.size(); ++i) {
    const ModelSlot& slot = plan_.slots[i];
    if (slot.kind == SlotKind::kInput) {
      // One copy here saves one for each of its readers.
      const Tensor& input = inputs.at(inputs_[i].name);
      const bool must_travel = input.device()->is_host() && !device_->is_host();
      tensors_[i] = must_travel || !input.is_dense() ? input.CopyTo(device_) : input;
    } else if (slot.kind == SlotKind::kAlias) {
      tensors_[i] = Reshaped(tensors_[slot.owner], sizes.ShapeOf(slot));
    } else if (!tensors_[i]) {
      tensors_[i] = Tensor::Empty(slot.type, sizes.ShapeOf(slot), device_);
    }
  }
}

void Model::Impl::Launch(size_t step, ModelSizes& sizes, std::vector<KernelTime>* times) {
  std::vector<Argument> arguments;
  arguments.reserve(plan_.steps[step].operands.size());
  for (const auto& [source, result, scalar] : plan_.steps[step].operands) {
    if (result >= 0) {
      const Tensor& tensor = tensors_[result];
      if (source >= 0) {
        tensor.CopyFrom(tensors_[source]);
      } else if (!plan_.steps[step].fills_results) {
        // The memory of an output may be part of the caller's.
        if (plan_.slots[result].kind == SlotKind::kActivation) {
          device_->Zero(*tensor.memory());
        } else {
          tensor.CopyFrom(Tensor::Zeros(tensor.type(), tensor.shape(), device_));
        }
      }
      arguments.emplace_back(tensor);
    } else if (source >= 0) {
      arguments.emplace_back(tensors_[source]);
    } else {
      arguments.emplace_back(sizes.ValueOf(scalar));
    }
  }
  if (times == nullptr) return functions_[step].Launch(arguments);
  std::ranges::move(functions_[step].Profile(arguments), std::back_inserter(*times));
}

}  // namespace codegen
