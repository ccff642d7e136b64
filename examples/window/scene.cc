#include "scene.h"

#include <stdexcept>

#include "codegen/codegen/build.h"
#include "codegen/ir/text.h"
#include "codegen/runtime/opengl.h"
#include "edges_ir.h"

namespace window {
namespace {

constexpr const char* kCoverViewport = R"(#version 300 es
void main() {
  gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0);
}
)";

// Three coloured discs that circle over a drifting checkerboard.
constexpr const char* kPaint = R"(#version 300 es
precision highp float;
uniform float seconds;
out vec4 color;
void main() {
  vec2 square = floor((gl_FragCoord.xy + 20.0 * seconds) / 60.0);
  color = vec4(vec3(0.15 + 0.15 * mod(square.x + square.y, 2.0)), 1.0);
  for (int i = 0; i < 3; ++i) {
    float angle = seconds + 2.094 * float(i);
    vec2 centre = vec2(240.0, 180.0) + 70.0 * vec2(cos(angle), sin(angle));
    color[i] += 0.7 * (1.0 - smoothstep(88.0, 92.0, distance(gl_FragCoord.xy, centre)));
  }
}
)";

void Attach(GLuint program, GLenum stage, const char* source) {
  const GLuint shader = glCreateShader(stage);
  glShaderSource(shader, 1, &source, nullptr);
  glCompileShader(shader);
  glAttachShader(program, shader);
}

GLuint LinkPainter() {
  const GLuint program = glCreateProgram();
  Attach(program, GL_VERTEX_SHADER, kCoverViewport);
  Attach(program, GL_FRAGMENT_SHADER, kPaint);
  glLinkProgram(program);
  GLint linked = GL_FALSE;
  glGetProgramiv(program, GL_LINK_STATUS, &linked);
  if (linked != GL_TRUE) throw std::runtime_error("the picture's shader does not compile");
  return program;
}

// This target asks nothing of a device, so the module runs on any OpenGL ES 3 context.
codegen::Module BuildFilter() {
  return codegen::Build(codegen::Parse(kEdgesSource), "opengl:version=300,limits=portable");
}

}  // namespace

Scene::Scene(const std::function<void*(const char*)>& find_function)
    : device_(codegen::AdoptOpenGLContext(find_function)),
      filter_(BuildFilter().On(device_)["edges"]) {
  const auto wrap = [&](const Canvas& canvas) {
    return codegen::WrapOpenGLTexture(device_, canvas.texture, codegen::kU8, kHeight, kWidth);
  };
  arguments_ = {wrap(picture_), kGlow, wrap(result_)};

  // Set once: a launch leaves the context's state as it finds it.
  const GLuint painter = LinkPainter();
  seconds_location_ = glGetUniformLocation(painter, "seconds");
  glUseProgram(painter);
  glViewport(0, 0, kWidth, kHeight);
}

Scene::Canvas Scene::MakeCanvas() {
  Canvas canvas;
  glGenTextures(1, &canvas.texture);
  glBindTexture(GL_TEXTURE_2D, canvas.texture);
  glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, kWidth, kHeight);
  glGenFramebuffers(1, &canvas.framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, canvas.framebuffer);
  glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, canvas.texture, 0);
  return canvas;
}

void Scene::Paint(float seconds) const {
  glBindFramebuffer(GL_FRAMEBUFFER, picture_.framebuffer);
  glUniform1f(seconds_location_, seconds);
  glDrawArrays(GL_TRIANGLES, 0, 3);
}

void Scene::Filter() const { filter_.Launch(arguments_); }

void Scene::Show() const {
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
  int left = 0;
  for (const Canvas& canvas : {picture_, result_}) {
    glBindFramebuffer(GL_READ_FRAMEBUFFER, canvas.framebuffer);
    glBlitFramebuffer(0, 0, kWidth, kHeight, left, 0, left + kWidth, kHeight, GL_COLOR_BUFFER_BIT,
                      GL_NEAREST);
    left += kWidth;
  }
}

}  // namespace window
