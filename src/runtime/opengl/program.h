#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/runtime/device.h"
#include "runtime/opengl/context.h"
#include "runtime/opengl/shader.h"

namespace codegen::opengl {

struct ShaderSource {
  GLenum stage;
  std::string_view text;
};

// Apart from the destructor, all of this is for use inside Context::Run.
class ShaderProgram {
 public:
  // Compiles and links. Throws Error with the driver's log and the lines that it names.
  ShaderProgram(Context& context, std::initializer_list<ShaderSource> sources);

  void Use() const { gl_.UseProgram(program_.name()); }
  // -1, which GL ignores, if the program does not use the uniform.
  GLint Location(const std::string& uniform) const;

 private:
  const Api& gl_;
  Object program_;
};

// The uniforms that hold a kernel's scalar parameters.
class ScalarUniforms {
 public:
  ScalarUniforms(const ShaderProgram& program, const OpenGLShader& shader);

  // The program must be in use.
  void Set(const Api& gl, std::span<const KernelArgument> arguments) const;

 private:
  struct Uniform {
    int parameter;
    DataType type;
    GLint location;
  };
  std::vector<Uniform> uniforms_;
};

}  // namespace codegen::opengl
