#pragma once

#include <memory>

#include "codegen/runtime/device.h"
#include "runtime/opencl/queue.h"

namespace codegen::opencl {

// Throws Error, with the driver's log and the lines that it names, if the source does not build.
std::unique_ptr<DeviceProgram> BuildProgram(std::shared_ptr<const Queue> queue,
                                            const DeviceCode& code);

}  // namespace codegen::opencl
