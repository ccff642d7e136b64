#include "runtime/module/staging.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "codegen/support/error.h"
#include "runtime/module/arguments.h"
#include "runtime/strides.h"
#include "runtime/transfer.h"

namespace codegen {
namespace {

// New memory for a parameter, in the form that it declares.
Tensor AllocateDeclared(const FunctionPlan& plan, const std::shared_ptr<Device>& device,
                        CallFrame& frame, size_t i) {
  const Parameter& parameter = plan.parameters[i];
  Shape shape = DeclaredShape(plan, frame, i);
  const bool is_dense = plan.layouts[i].strides.empty();
  Shape strides = is_dense ? DenseStrides(shape) : DeclaredStrides(plan, frame, i);
  try {
    if (is_dense)
      return AllocateStrided(parameter.type, std::move(shape), std::move(strides), device);
    RangeOf(parameter.type, shape, strides);
    const bool is_given_so = frame.arguments[i] != nullptr && HasDeclaredStrides(plan, frame, i);
    if (std::ranges::any_of(strides, [](int64_t stride) { return stride < 0; }) ||
        (!is_given_so && OverlapsItself(shape, strides))) {
      throw Error(fmt::format("{} cannot be held with the declared strides [{}]",
                              DescribeShape(parameter.type, shape), fmt::join(strides, ", ")));
    }
    return AllocateStrided(parameter.type, std::move(shape), std::move(strides), device);
  } catch (const Error& error) {
    FailCall(plan, fmt::format("argument '{}': {}", parameter.name, error.what()));
  }
}

// The caller's memory, if kernels can work on it directly.
Memory* DirectMemory(const FunctionPlan& plan, const Device& device, CallFrame& frame, size_t i) {
  const Tensor& tensor = frame.tensor(i);
  if (tensor.device()->is_host() != device.is_host()) return nullptr;
  if (!HasDeclaredStrides(plan, frame, i)) return nullptr;

  const Memory& memory = *tensor.memory();
  const BufferUse& use = frame.buffers[i];
  const int64_t offset = tensor.byte_offset();
  const int64_t alignment = device.is_host() ? use.alignment : kAllocationPadding;
  if ((memory.address().offset + offset) % alignment != 0) return nullptr;

  const int64_t bytes = RangeOf(tensor).end;
  if (use.reach > bytes) {
    if (offset + use.reach > static_cast<int64_t>(memory.bytes())) return nullptr;
    const bool neighbours_data = offset + bytes < static_cast<int64_t>(memory.used_bytes());
    if (neighbours_data && plan.parameters[i].access != Access::kIn) return nullptr;
  }
  if (offset == 0 || bytes == 0) return tensor.memory().get();
  return SliceOf(tensor, offset, std::max(bytes, use.reach), frame);
}

}  // namespace

Memory* SliceOf(const Tensor& tensor, int64_t offset, int64_t bytes, CallFrame& frame) {
  return frame.slices.emplace_back(tensor.device()->Slice(tensor.memory(), offset, bytes)).get();
}

Tensor AllocateOutput(const FunctionPlan& plan, const std::shared_ptr<Device>& device,
                      CallFrame& frame, size_t parameter) {
  Tensor output = AllocateDeclared(plan, device, frame, parameter);
  if (!plan.layouts[parameter].overwritten) device->Zero(*output.memory());
  return output;
}

void StageTensors(const FunctionPlan& plan, const std::shared_ptr<Device>& device,
                  CallFrame& frame) {
  for (size_t i = 0; i < plan.parameters.size(); ++i) {
    BufferUse& use = frame.buffers[i];
    if (!use.is_used) continue;
    use.memory = DirectMemory(plan, *device, frame, i);
    if (use.memory != nullptr) continue;
    frame.staged.resize(plan.parameters.size());
    const Tensor& copy = frame.staged[i] = AllocateDeclared(plan, device, frame, i);
    use.memory = copy.memory().get();
    if (use.reach > static_cast<int64_t>(use.memory->bytes())) {
      FailCall(plan, fmt::format("a view of '{}' spans {} bytes, but {} has {}{}",
                                 plan.parameters[i].name, use.reach, copy.Describe(), copy.bytes(),
                                 DescribeValues(plan, frame)));
    }
    if (!plan.layouts[i].overwritten) Transfer(copy, frame.tensor(i));
  }
}

bool UnstageTensors(const FunctionPlan& plan, const CallFrame& frame) {
  bool reached_host = false;
  for (size_t i = 0; i < frame.staged.size(); ++i) {
    if (!frame.staged[i] || plan.parameters[i].access == Access::kIn) continue;
    Transfer(frame.tensor(i), frame.staged[i]);
    reached_host = reached_host || frame.tensor(i).device()->is_host();
  }
  return reached_host;
}

}  // namespace codegen
