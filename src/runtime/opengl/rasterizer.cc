#include "runtime/opengl/rasterizer.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>

namespace codegen::opengl {
namespace {

// One triangle, twice the size of the viewport.
constexpr std::string_view kCoverViewport = R"(
void main() {
  gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0);
}
)";

// Each vertex searches one row, and all become points on the same texel.
constexpr std::string_view kSearchRows = R"(#version 300 es
uniform highp usampler2D codes;
uniform int width;
uniform int count;
flat out uint code;
void main() {
  int row_length = min(width, count - gl_VertexID * width);
  uint found = 0u;
  for (int x = 0; x < row_length; ++x) {
    found = max(found, texelFetch(codes, ivec2(x, gl_VertexID), 0).r);
  }
  code = found;
  gl_Position = vec4(0.0, 0.0, 0.0, 1.0);
  gl_PointSize = 1.0;
}
)";

constexpr std::string_view kKeepFaults = R"(#version 300 es
precision highp int;
flat in uint code;
out uvec4 status;
void main() {
  if (code == 0u) discard;
  status = uvec4(code, 0u, 0u, 0u);
}
)";

// One channel of 32 bits, which is as large as four of 8.
constexpr TexelFormat kFaultFormat = {"R32UI", kU8, GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT};

}  // namespace

ShaderProgram Rasterizer::Link(std::string_view fragment_source) const {
  // The two stages must be of one version of GLSL.
  const std::string vertex_source =
      fmt::format("{}{}", fragment_source.substr(0, fragment_source.find('\n')), kCoverViewport);
  return {context_, {{GL_VERTEX_SHADER, vertex_source}, {GL_FRAGMENT_SHADER, fragment_source}}};
}

const Texture& Rasterizer::FaultTarget(int width, int height) {
  if (fault_target_) {
    const TextureShape& shape = fault_target_->shape();
    if (width <= shape.width && height <= shape.height) return *fault_target_;
    width = std::max(width, shape.width);
    height = std::max(height, shape.height);
  }
  return fault_target_.emplace(
      context_, TextureShape::Image(kFaultFormat, width, height, context_.capabilities()));
}

void Rasterizer::CollectFaults(int width, int64_t count, GLMemory& status) {
  const Api& gl = context_.gl();
  if (!collector_) {
    ShaderProgram program(context_,
                          {{GL_VERTEX_SHADER, kSearchRows}, {GL_FRAGMENT_SHADER, kKeepFaults}});
    const GLint width_location = program.Location("width");
    const GLint count_location = program.Location("count");
    collector_.emplace(Collector{std::move(program), width_location, count_location});
  }
  const std::shared_ptr<Texture> target = status.TextureToWrite(TextureShape::Folded(
      FormatOf(kU32, Storage::kTexture), status.capacity(), context_.capabilities()));
  const Framebuffer framebuffer(context_);
  target->Attach(0, 0);
  framebuffer.CheckComplete();
  collector_->program.Use();
  gl.Uniform1i(collector_->width, width);
  gl.Uniform1i(collector_->count, static_cast<GLint>(count));
  fault_target_->Bind(0);
  gl.BindSampler(0, sampler_.name());
  gl.Viewport(0, 0, 1, 1);
  gl.DrawArrays(GL_POINTS, 0, static_cast<GLsizei>((count + width - 1) / width));
}

}  // namespace codegen::opengl
