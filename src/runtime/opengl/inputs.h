#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "codegen/runtime/device.h"
#include "runtime/opengl/program.h"
#include "runtime/opengl/shader.h"
#include "runtime/opengl/texture.h"

namespace codegen::opengl {

using Textures = std::vector<std::shared_ptr<Texture>>;

// The texture that a shader expects for an input or an output.
TextureShape ShapeOf(const ShaderArgument& use, const KernelArgument& argument,
                     const Context& context);

// The textures that a shader samples, one a unit. For use inside Context::Run.
class TextureInputs {
 public:
  TextureInputs(Context& context, const ShaderProgram& program, const OpenGLShader& shader);

  // For a Footprint. Conversions use unit 0 even if the shader does not.
  int units() const { return std::max(static_cast<int>(uses_.size()), 1); }
  // Converts the arguments as needed, which changes bindings.
  Textures Find(std::span<const KernelArgument> arguments) const;
  void Bind(const Textures& textures) const;

 private:
  Context& context_;
  std::vector<ShaderArgument> uses_;
  Object sampler_;
};

}  // namespace codegen::opengl
