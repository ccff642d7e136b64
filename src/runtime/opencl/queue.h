#pragma once

#include "runtime/opencl/api.h"
#include "runtime/opencl/capabilities.h"

namespace codegen::opencl {

// An in-order command queue with its context. All that is made from it shares it.
struct Queue {
  Capabilities device;
  Owned<cl_context> context;
  Owned<cl_command_queue> commands;
  bool is_adopted = false;
};

}  // namespace codegen::opencl
