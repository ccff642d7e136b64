#pragma once

// Gets a call's tensors into the form that kernels need, and their results back out of it.

#include <memory>

#include "runtime/module/call_frame.h"
#include "runtime/plan/plan.h"

namespace codegen {

// A tensor for an `out` parameter that the caller has left out.
Tensor AllocateOutput(const FunctionPlan& plan, const std::shared_ptr<Device>& device,
                      CallFrame& frame, size_t parameter);

// Sets the memory of each used parameter: the caller's own if kernels can use it, else a copy.
void StageTensors(const FunctionPlan& plan, const std::shared_ptr<Device>& device,
                  CallFrame& frame);

// Copies staged results to the caller's tensors. Returns whether any went to the host.
bool UnstageTensors(const FunctionPlan& plan, const CallFrame& frame);

// A part of the tensor's memory that lasts for the call, or null if its device cannot make one.
Memory* SliceOf(const Tensor& tensor, int64_t offset, int64_t bytes, CallFrame& frame);

}  // namespace codegen
