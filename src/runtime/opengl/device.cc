#include "runtime/opengl/device.h"

#include <fmt/core.h>

#include <cstring>
#include <map>
#include <string>
#include <utility>

#include "codegen/support/error.h"
#include "runtime/opengl/compute_kernel.h"
#include "runtime/opengl/fragment_kernel.h"
#include "runtime/opengl/memory.h"

namespace codegen::opengl {
namespace {

class GLProgram : public DeviceProgram {
 public:
  GLProgram(std::shared_ptr<Rasterizer> rasterizer, std::map<std::string, std::string> sources)
      : rasterizer_(std::move(rasterizer)), sources_(std::move(sources)) {}

  std::unique_ptr<DeviceKernel> GetKernel(const KernelSignature& signature) override {
    const OpenGLShader shader = FindShader(signature);
    Context& context = rasterizer_->context();
    std::unique_ptr<DeviceKernel> kernel;
    context.Run("compiling " + signature.name, [&] {
      kernel = signature.kind == KernelKind::kFragment
                   ? MakeFragmentKernel(rasterizer_, signature, shader)
                   : MakeComputeKernel(context, signature, shader);
    });
    return kernel;
  }

 private:
  OpenGLShader FindShader(const KernelSignature& signature) const {
    const auto source = sources_.find(signature.name);
    if (source == sources_.end()) throw Error("the module has no shader for " + signature.name);
    OpenGLShader shader = ParseShader(source->second);
    for (const ShaderArgument& argument : shader.arguments) {
      const bool is_scalar = argument.kind == ArgumentKind::kUniform;
      if (argument.parameter >= std::ssize(signature.params) ||
          is_scalar != (signature.params[argument.parameter].kind == ParamKind::kScalar)) {
        throw Error(fmt::format("the argument '{}' of the shader {} fits no parameter",
                                argument.name, signature.name));
      }
    }
    return shader;
  }

  std::shared_ptr<Rasterizer> rasterizer_;
  std::map<std::string, std::string> sources_;
};

}  // namespace

GLDevice::GLDevice(std::shared_ptr<Context> context) : context_(std::move(context)) {
  context_->Run("opening the device",
                [&] { rasterizer_ = std::make_shared<Rasterizer>(*context_); });
}

std::shared_ptr<Memory> GLDevice::Allocate(size_t bytes) {
  auto memory = std::make_shared<GLMemory>(*context_, bytes);
  // A size that cannot be had fails here, before any kernel has written anything.
  context_->Run("allocating memory", [&] { memory->BufferToRead(); });
  return memory;
}

void GLDevice::Upload(Memory& to, size_t offset, std::span<const std::byte> from) {
  if (from.empty()) return;
  context_->Run("uploading a tensor", [&] {
    const Api& gl = context_->gl();
    const GLuint buffer =
        GLMemory::From(to, *context_).BufferToWrite(offset == 0 ? from.size() : 0);
    gl.BindBuffer(GL_COPY_WRITE_BUFFER, buffer);
    gl.BufferSubData(GL_COPY_WRITE_BUFFER, static_cast<GLintptr>(offset), std::ssize(from),
                     from.data());
  });
}

void GLDevice::Download(Memory& from, size_t offset, std::span<std::byte> to) {
  if (to.empty()) return;
  context_->Run("downloading a tensor", [&] {
    const Api& gl = context_->gl();
    const GLuint source = GLMemory::From(from, *context_).BufferToRead();
    // A driver may move a buffer that is mapped for reading to host memory, where later kernels
    // would find it slow. So only a copy is mapped.
    const Object staging = MakeBufferObject(*context_, std::ssize(to), GL_STREAM_READ);
    gl.BindBuffer(GL_COPY_READ_BUFFER, source);
    gl.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, static_cast<GLintptr>(offset),
                         0, std::ssize(to));
    const void* mapped =
        gl.MapBufferRange(GL_COPY_WRITE_BUFFER, 0, std::ssize(to), GL_MAP_READ_BIT);
    if (mapped != nullptr) std::memcpy(to.data(), mapped, to.size());
    if (mapped == nullptr || gl.UnmapBuffer(GL_COPY_WRITE_BUFFER) != GL_TRUE) {
      context_->CheckErrors("mapping a buffer");
      throw Error(fmt::format("{} has lost the contents of a buffer", info().name));
    }
  });
}

void GLDevice::Copy(Memory& to, Memory& from, size_t bytes) {
  if (bytes == 0 || &to == &from) return;
  context_->Run("copying a tensor", [&] {
    const Api& gl = context_->gl();
    const GLuint source = GLMemory::From(from, *context_).BufferToRead();
    const GLuint destination = GLMemory::From(to, *context_).BufferToWrite(bytes);
    gl.BindBuffer(GL_COPY_READ_BUFFER, source);
    gl.BindBuffer(GL_COPY_WRITE_BUFFER, destination);
    gl.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, 0, 0,
                         static_cast<GLsizeiptr>(bytes));
  });
}

std::unique_ptr<DeviceProgram> GLDevice::Load(const DeviceCode& code) {
  return std::make_unique<GLProgram>(rasterizer_, code.kernel_sources);
}

void GLDevice::Wait() {
  context_->Run("waiting for the device", [&] { context_->gl().Finish(); });
}

}  // namespace codegen::opengl
