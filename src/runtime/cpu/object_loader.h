#pragma once

#include <memory>
#include <string_view>

#include "codegen/runtime/device.h"

namespace codegen {

// Links a relocatable ELF object for x86-64 or AArch64 into this process, against the math library.
// It holds only code and constants, as the `llvm` backend's do.
std::unique_ptr<DeviceProgram> LoadObject(std::string_view object);

}  // namespace codegen
