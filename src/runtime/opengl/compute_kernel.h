#pragma once

#include <memory>

#include "codegen/runtime/device.h"
#include "runtime/opengl/context.h"
#include "runtime/opengl/shader.h"

namespace codegen::opengl {

// For use inside Context::Run.
std::unique_ptr<DeviceKernel> MakeComputeKernel(Context& context, const KernelSignature& signature,
                                                const OpenGLShader& shader);

}  // namespace codegen::opengl
