#pragma once

// Running `opengl` modules inside a program that has its own OpenGL ES context.

#include <cstdint>
#include <functional>
#include <memory>

#include "codegen/runtime/device.h"
#include "codegen/runtime/tensor.h"

namespace codegen {

// A device on the OpenGL ES 3 context that is current on this thread; pass it to Module::On.
// `find_function` is the window system's look-up, such as glfwGetProcAddress.
//
// Every use needs that context, or one that shares its objects, to be current, and leaves its state
// as it was. Destructors never call GL: what they release is deleted at the device's next use.
std::shared_ptr<Device> AdoptOpenGLContext(const std::function<void*(const char*)>& find_function);

// Level 0 of the caller's 2-D RGBA texture as a tensor of shape [height, width, 4] on an adopted
// device. The caller keeps the texture, and may read and write it between launches. Throws Error
// unless the texture has that size, and four channels of `type`.
Tensor WrapOpenGLTexture(const std::shared_ptr<Device>& device, uint32_t texture, DataType type,
                         int64_t height, int64_t width);

}  // namespace codegen
