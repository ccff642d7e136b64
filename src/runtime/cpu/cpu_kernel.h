#pragma once

#include <cstdint>
#include <memory>

#include "codegen/runtime/device.h"

namespace codegen {

// Runs the tasks from `begin` up to `end`. Each of `args` points to a buffer, to scratch memory or
// to a scalar's value.
using TaskFunction = void(void* const* args, int64_t begin, int64_t end);

// Launches `function` on the thread pool.
std::unique_ptr<DeviceKernel> MakeCpuKernel(TaskFunction* function,
                                            const KernelSignature& signature);

}  // namespace codegen
