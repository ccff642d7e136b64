#include "codegen/graph/model.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <utility>

#include "codegen/ir/text.h"
#include "codegen/runtime/device.h"
#include "graph/executable.h"
#include "graph/memory_plan.h"
#include "graph/passes.h"
#include "graph/sizes.h"
#include "runtime/strides.h"

namespace codegen::graph {
namespace {

// The coarsest alignment that a device is known to ask of a part of an allocation.
constexpr int64_t kDeviceAlignment = 512;

Parameter Declare(const std::string& name, const Buffer& value, Access access) {
  Parameter parameter = {name, value->type, true, access, {}};
  for (const Expr& extent : value->shape) parameter.shape.push_back(Print(extent));
  return parameter;
}

// Into parts that overlap, as those of an arena do.
bool CanDivideMemory(Device& device) {
  const auto memory = device.AllocatePadded(2 * kDeviceAlignment);
  const auto part = device.Slice(memory, kDeviceAlignment, kDeviceAlignment);
  return part && device.Slice(memory, kDeviceAlignment, kDeviceAlignment);
}

}  // namespace

class Model::Impl {
 public:
  explicit Impl(Executable given)
      : executable(std::move(given)), can_divide_(CanDivideMemory(*executable.device)) {
    for (const auto& [name, value] : executable.interface.inputs) {
      inputs.push_back(Declare(name, value, Access::kIn));
    }
    for (const auto& [name, slot] : executable.outputs) {
      outputs.push_back(Declare(name, executable.slots[slot].value, Access::kOut));
    }
  }

  std::vector<Tensor> Run(const std::map<std::string, Tensor>& given,
                          std::vector<KernelTime>* times) {
    const SymbolValues values = BindSymbols(executable.interface, given);
    const std::lock_guard lock(mutex_);
    if (!sizes_ || sizes_->values() != values) Resize(values, given);
    sizes_->CheckInputs(given);

    std::vector<Tensor> tensors = planned_;
    for (size_t i = 0; i < tensors.size(); ++i) {
      if (!tensors[i])
        tensors[i] = i < inputs.size() ? Admit(given.at(inputs[i].name)) : Make(i, tensors);
    }
    const auto start = std::chrono::steady_clock::now();
    for (const Step& step : executable.steps) {
      const std::vector<Argument> arguments = Prepare(step, tensors);
      if (times == nullptr) {
        step.function.Launch(arguments);
        continue;
      }
      const std::chrono::duration<double> before = std::chrono::steady_clock::now() - start;
      for (KernelTime& time : step.function.Profile(arguments)) {
        time.start_seconds += before.count();
        times->push_back(std::move(time));
      }
    }
    std::vector<Tensor> results;
    results.reserve(executable.outputs.size());
    for (const auto& [name, slot] : executable.outputs) results.push_back(tensors[slot]);
    return results;
  }

  MemoryUse Memory(const SymbolValues& values) const {
    SizeEvaluator sizes(executable.interface, values);
    sizes.CheckRequirements();
    const std::vector<Lifetime> lifetimes = Lifetimes(sizes);
    MemoryUse use = {.activations = Plan(lifetimes).bytes(), .live_peak = LivePeak(lifetimes)};
    for (const Slot& slot : executable.slots)
      use.weights += slot.weights ? slot.weights.bytes() : 0;
    return use;
  }

  const Executable executable;
  std::vector<Parameter> inputs;
  std::vector<Parameter> outputs;

 private:
  // Of the activations, in order.
  std::vector<Lifetime> Lifetimes(SizeEvaluator& sizes) const {
    const std::vector<Slot>& slots = executable.slots;
    std::vector<Lifetime> all(slots.size());
    for (size_t step = 0; step < executable.steps.size(); ++step) {
      for (const auto& [source, result, scalar] : executable.steps[step].parameters) {
        if (result) all[*result] = {sizes.BytesOf(slots[*result].value), step, step};
        if (!source) continue;
        all[slots[*source].kind == Slot::Kind::kAlias ? slots[*source].owner : *source].last = step;
      }
    }
    std::vector<Lifetime> activations;
    for (size_t i = 0; i < slots.size(); ++i) {
      if (slots[i].kind == Slot::Kind::kActivation) activations.push_back(all[i]);
    }
    return activations;
  }

  MemoryPlan Plan(const std::vector<Lifetime>& lifetimes) const {
    const Device& device = *executable.device;
    if (!can_divide_) return PlanBlocks(lifetimes);
    MemoryPlan arena =
        PlanArena(lifetimes, device.is_host() ? kAllocationPadding : kDeviceAlignment);
    const bool fits = static_cast<uint64_t>(arena.bytes()) <= device.info().max_allocation_bytes;
    return fits ? arena : PlanBlocks(lifetimes);
  }

  // Places the activations for new sizes. A block is replaced only by a larger one.
  void Resize(const SymbolValues& values, const std::map<std::string, Tensor>& given) {
    auto sizes = std::make_unique<SizeEvaluator>(executable.interface, values);
    sizes->CheckInputs(given);
    sizes->CheckRequirements();
    const std::vector<Lifetime> lifetimes = Lifetimes(*sizes);
    const MemoryPlan plan = Plan(lifetimes);
    const std::shared_ptr<Device>& device = executable.device;
    sizes_ = nullptr;
    planned_.assign(executable.slots.size(), {});
    blocks_.resize(std::max(blocks_.size(), plan.blocks.size()));
    for (size_t i = 0; i < plan.blocks.size(); ++i) {
      if (blocks_[i] && std::cmp_greater_equal(blocks_[i]->bytes(), plan.blocks[i])) continue;
      blocks_[i] = nullptr;
      blocks_[i] = device->AllocatePadded(plan.blocks[i]);
    }
    size_t next = 0;
    for (size_t i = 0; i < planned_.size(); ++i) {
      const Slot& slot = executable.slots[i];
      planned_[i] = slot.weights;
      if (slot.kind != Slot::Kind::kActivation) continue;
      const auto [block, offset] = plan.places[next];
      const int64_t bytes =
          RoundUp(std::max<int64_t>(lifetimes[next++].bytes, 1), kAllocationPadding);
      const auto memory =
          can_divide_ ? device->Slice(blocks_[block], offset, bytes) : blocks_[block];
      planned_[i] = Tensor(device, memory, slot.value->type, sizes->ShapeOf(slot.value));
    }
    sizes_ = std::move(sizes);
  }

  // Copies an input once, where each of its readers would.
  Tensor Admit(const Tensor& input) const {
    const bool must_travel = input.device()->is_host() && !executable.device->is_host();
    return must_travel || !input.is_dense() ? input.CopyTo(executable.device) : input;
  }

  // An output or an alias.
  Tensor Make(size_t position, const std::vector<Tensor>& earlier) {
    const Slot& slot = executable.slots[position];
    Shape shape = sizes_->ShapeOf(slot.value);
    if (slot.kind == Slot::Kind::kAlias) return Reshaped(earlier[slot.owner], std::move(shape));
    return Tensor::Empty(slot.value->type, std::move(shape), executable.device);
  }

  std::vector<Argument> Prepare(const Step& step, const std::vector<Tensor>& tensors) {
    std::vector<Argument> arguments;
    arguments.reserve(step.parameters.size());
    for (const auto& [source, result, scalar] : step.parameters) {
      if (result) {
        const Tensor& tensor = tensors[*result];
        if (source) tensor.CopyFrom(tensors[*source]);
        if (!source && !step.fills_results) executable.device->Zero(*tensor.memory());
        arguments.emplace_back(tensor);
      } else if (source) {
        arguments.emplace_back(tensors[*source]);
      } else {
        arguments.emplace_back(sizes_->ValueOf(scalar));
      }
    }
    return arguments;
  }

  const bool can_divide_;
  std::mutex mutex_;
  // Those of the last run, with its weights and activations by slot.
  std::unique_ptr<SizeEvaluator> sizes_;
  std::vector<Tensor> planned_;
  std::vector<std::shared_ptr<codegen::Memory>> blocks_;
};

Model MakeModel(Executable executable) {
  return Model(std::make_shared<Model::Impl>(std::move(executable)));
}

Model::Model(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

const std::vector<Parameter>& Model::inputs() const { return impl_->inputs; }
const std::vector<Parameter>& Model::outputs() const { return impl_->outputs; }
std::shared_ptr<Device> Model::device() const { return impl_->executable.device; }
const Program& Model::program() const { return impl_->executable.program; }
int Model::call_count() const { return static_cast<int>(impl_->executable.steps.size()); }

std::vector<Tensor> Model::Run(const std::map<std::string, Tensor>& inputs) const {
  return impl_->Run(inputs, nullptr);
}

std::vector<KernelTime> Model::Profile(const std::map<std::string, Tensor>& inputs) const {
  std::vector<KernelTime> times;
  impl_->Run(inputs, &times);
  return times;
}

MemoryUse Model::Memory(const std::map<std::string, int64_t>& sizes) const {
  return impl_->Memory(sizes);
}

}  // namespace codegen::graph
