#pragma once

#include "codegen/runtime/device.h"

namespace codegen {

// The CPU as a device whose binary is an object file, which ORC links into this process.
Driver JitDriver();

}  // namespace codegen
