#pragma once

// Memory for the buffers that a function allocates between its kernels.

#include <cstdint>

#include "runtime/module/call_frame.h"
#include "runtime/plan/plan.h"

namespace codegen {

// The bytes that a caller must supply for a prepared call.
int64_t WorkspaceSize(const FunctionPlan& plan, const CallFrame& frame);

// These set the memory of each workspace buffer.
void UsePooledWorkspace(const FunctionPlan& plan, Device& device, CallFrame& frame);
void UseGivenWorkspace(const FunctionPlan& plan, const Device& device, const Tensor& workspace,
                       CallFrame& frame);

}  // namespace codegen
