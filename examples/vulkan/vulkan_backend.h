#pragma once

// What the generator and the runtime agree on. A kernel's buffers are at bindings 0, 1, ... in the
// order of its parameters. A uniform block of the scalars follows. The push constant is 0.0.

#include <cstdint>
#include <string>
#include <vector>

#include "codegen/runtime/device.h"

namespace vulkan_backend {

// Mesa's software driver has this many, and other desktop drivers have more.
inline constexpr int kMaxStorageBuffers = 16;

codegen::Driver MakeDriver();

// Compiles a GLSL compute shader. Throws Error with glslang's log and the lines that it names.
std::vector<uint32_t> CompileToSpirv(const std::string& source);

}  // namespace vulkan_backend
