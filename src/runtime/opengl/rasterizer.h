#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "runtime/opengl/memory.h"
#include "runtime/opengl/program.h"
#include "runtime/opengl/texture.h"

namespace codegen::opengl {

// What all the fragment kernels of a device share. For use inside Context::Run.
class Rasterizer {
 public:
  explicit Rasterizer(Context& context) : context_(context), sampler_(MakeFetchSampler(context)) {}

  Context& context() const { return context_; }

  // Links a fragment shader with a vertex shader that covers the viewport.
  ShaderProgram Link(std::string_view fragment_source) const;

  // ES 3.0 shaders cannot write to a buffer, so each fragment leaves the code of its fault, or 0,
  // in an extra render target. This gives one of at least that size.
  const Texture& FaultTarget(int width, int height);
  // Stores any code among the first `count` texels of the drawn rows, each `width` long, in
  // `status`. Nothing waits for the device.
  void CollectFaults(int width, int64_t count, GLMemory& status);

 private:
  struct Collector {
    ShaderProgram program;
    GLint width;
    GLint count;
  };

  Context& context_;
  Object sampler_;
  std::optional<Texture> fault_target_;
  std::optional<Collector> collector_;
};

}  // namespace codegen::opengl
