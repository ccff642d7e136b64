#include "runtime/opengl/compute_kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "codegen/support/error.h"
#include "runtime/opengl/inputs.h"
#include "runtime/opengl/memory.h"
#include "runtime/opengl/program.h"
#include "runtime/strides.h"

namespace codegen::opengl {
namespace {

class ComputeKernel : public DeviceKernel {
 public:
  ComputeKernel(Context& context, const KernelSignature& signature, const OpenGLShader& shader)
      : context_(context),
        params_(signature.params),
        activity_("running " + signature.name),
        program_(context, {{GL_COMPUTE_SHADER, shader.source}}),
        uniforms_(program_, shader),
        inputs_(context, program_, shader) {
    for (const ShaderArgument& argument : shader.arguments) {
      if (argument.kind == ArgumentKind::kStorageBuffer) bound_.push_back(argument.parameter);
    }
  }

  void Launch(const std::array<int64_t, 3>& groups,
              std::span<const KernelArgument> arguments) override {
    const auto dispatch = [&] {
      const Api& gl = context_.gl();
      const Textures inputs = inputs_.Find(arguments);
      for (size_t binding = 0; binding < bound_.size(); ++binding) {
        BindStorage(binding, params_[bound_[binding]], arguments[bound_[binding]]);
      }
      inputs_.Bind(inputs);
      program_.Use();
      uniforms_.Set(gl, arguments);
      gl.DispatchCompute(groups[0], groups[1], groups[2]);
      // The bits for storage, buffer updates and pixel buffers should do, but with those alone
      // NVIDIA's driver 580 can fill a texture from the buffer's old contents.
      gl.MemoryBarrier(GL_ALL_BARRIER_BITS);
    };
    context_.Run(activity_, dispatch, {inputs_.units(), static_cast<int>(bound_.size())});
  }

 private:
  void BindStorage(GLuint binding, const KernelParam& param, const KernelArgument& argument) const {
    GLMemory& memory = GLMemory::From(*argument.memory, context_);
    const int64_t seen = std::max<int64_t>(argument.elements * param.type.bytes(), 1);
    const int64_t bytes = std::min(RoundUp(seen, kAllocationPadding), memory.capacity());
    const Capabilities& limits = context_.capabilities();
    // Drivers accept a longer range, and then ignore accesses to its end.
    if (bytes > limits.storage_block_bytes) {
      throw UnsupportedError(
          "large buffers",
          fmt::format("'{}' has {} bytes, but a compute shader on {} can reach only {}", param.name,
                      seen, limits.info.name, limits.storage_block_bytes));
    }
    const bool is_written = param.access != Access::kIn || param.kind == ParamKind::kStatus;
    const GLuint buffer = is_written ? memory.BufferToWrite() : memory.BufferToRead();
    context_.gl().BindBufferRange(GL_SHADER_STORAGE_BUFFER, binding, buffer, 0, bytes);
  }

  Context& context_;
  std::vector<KernelParam> params_;
  std::string activity_;
  ShaderProgram program_;
  ScalarUniforms uniforms_;
  TextureInputs inputs_;
  // The parameter at each storage binding.
  std::vector<int> bound_;
};

}  // namespace

std::unique_ptr<DeviceKernel> MakeComputeKernel(Context& context, const KernelSignature& signature,
                                                const OpenGLShader& shader) {
  return std::make_unique<ComputeKernel>(context, signature, shader);
}

}  // namespace codegen::opengl
