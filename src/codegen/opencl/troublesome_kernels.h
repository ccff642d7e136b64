#pragma once

// The kernels that some driver's compiler needs help with.

#include "codegen/codegen/backend.h"

namespace codegen::opencl {

// Such a group can be launched however many registers a thread takes.
bool IsSmallGroupWithLargeTiles(const Kernel& kernel);

// Whether a barrier lies in a branch, or may come to, or the threads share a variable.
bool SynchronizesIrregularly(const Kernel& kernel);

}  // namespace codegen::opencl
