#pragma once

#include <memory>

#include "codegen/runtime/device.h"
#include "runtime/opengl/rasterizer.h"
#include "runtime/opengl/shader.h"

namespace codegen::opengl {

// For use inside Context::Run.
std::unique_ptr<DeviceKernel> MakeFragmentKernel(std::shared_ptr<Rasterizer> rasterizer,
                                                 const KernelSignature& signature,
                                                 const OpenGLShader& shader);

}  // namespace codegen::opengl
