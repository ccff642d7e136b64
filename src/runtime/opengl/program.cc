#include "runtime/opengl/program.h"

#include <bit>

#include "codegen/runtime/driver_support.h"

namespace codegen::opengl {
namespace {

// Shaders and programs report through different functions of the same form.
void RequireSuccess(GLuint name, GLenum step, decltype(&glGetShaderiv) query,
                    decltype(&glGetShaderInfoLog) read_log, std::string_view source) {
  GLint succeeded = GL_FALSE;
  query(name, step, &succeeded);
  if (succeeded == GL_TRUE) return;
  GLint length = 0;
  query(name, GL_INFO_LOG_LENGTH, &length);
  std::string log(length, '\0');
  read_log(name, length, nullptr, log.data());
  throw BuildFailure("the OpenGL driver", log, source);
}

}  // namespace

ShaderProgram::ShaderProgram(Context& context, std::initializer_list<ShaderSource> sources)
    : gl_(context.gl()), program_(context, ObjectKind::kProgram, gl_.CreateProgram()) {
  std::string_view last_text;
  for (const ShaderSource& source : sources) {
    // GL keeps a deleted shader for as long as it is attached.
    const Object shader(context, ObjectKind::kShader, gl_.CreateShader(source.stage));
    const char* text = source.text.data();
    const auto length = static_cast<GLint>(source.text.size());
    gl_.ShaderSource(shader.name(), 1, &text, &length);
    gl_.CompileShader(shader.name());
    RequireSuccess(shader.name(), GL_COMPILE_STATUS, gl_.GetShaderiv, gl_.GetShaderInfoLog,
                   source.text);
    gl_.AttachShader(program_.name(), shader.name());
    last_text = source.text;
  }
  gl_.LinkProgram(program_.name());
  RequireSuccess(program_.name(), GL_LINK_STATUS, gl_.GetProgramiv, gl_.GetProgramInfoLog,
                 last_text);
}

GLint ShaderProgram::Location(const std::string& uniform) const {
  return gl_.GetUniformLocation(program_.name(), uniform.c_str());
}

ScalarUniforms::ScalarUniforms(const ShaderProgram& program, const OpenGLShader& shader) {
  for (const ShaderArgument& argument : shader.arguments) {
    if (argument.kind != ArgumentKind::kUniform) continue;
    uniforms_.push_back({argument.parameter, argument.type, program.Location(argument.name)});
  }
}

void ScalarUniforms::Set(const Api& gl, std::span<const KernelArgument> arguments) const {
  for (const Uniform& uniform : uniforms_) {
    const auto bits = static_cast<uint32_t>(arguments[uniform.parameter].bits);
    if (uniform.type.is_float()) {
      gl.Uniform1f(uniform.location, std::bit_cast<float>(bits));
    } else if (uniform.type.is_signed()) {
      gl.Uniform1i(uniform.location, static_cast<int32_t>(bits));
    } else {
      gl.Uniform1ui(uniform.location, bits);
    }
  }
}

}  // namespace codegen::opengl
