#include "runtime/opengl/capabilities.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <string>
#include <string_view>

#include "codegen/support/error.h"
#include "runtime/opengl/api.h"
#include "runtime/opengl/shader.h"

namespace codegen::opengl {
namespace {

constexpr GLenum kMaxClipDistances = 0x0D32;

// GL has no query for this. Below it, the driver says when it is out of memory.
constexpr uint64_t kMaxAllocationBytes = uint64_t{1} << 34;

std::string Text(const GLubyte* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

// Mesa's software renderers, also underneath a translation layer: "virgl (LLVMPIPE ...)".
bool IsSoftwareRenderer(std::string renderer) {
  for (char& c : renderer) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return renderer.find("llvmpipe") != std::string::npos ||
         renderer.find("softpipe") != std::string::npos;
}

void QueryComputeLimits(const Api& gl, Capabilities& result) {
  result.storage_blocks = std::min(gl.Integer(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS),
                                   gl.Integer(GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS));
  GLint64 block_bytes = 0;
  gl.GetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &block_bytes);
  result.storage_block_bytes = block_bytes;
  GLint group_width = 0;
  gl.GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_SIZE, 0, &group_width);
  result.group_size = std::min(group_width, gl.Integer(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS));
  result.shared_bytes = gl.Integer(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE);
}

}  // namespace

Capabilities Capabilities::Query(const Api& gl) {
  const std::string version_text = Text(gl.GetString(GL_VERSION));
  if (version_text.empty()) throw Error("no OpenGL context is current on this thread");
  if (!version_text.starts_with("OpenGL ES 3.")) {
    throw Error(fmt::format("the context is '{}', not OpenGL ES 3.0 or later", version_text));
  }
  const int minor_version = gl.Integer(GL_MINOR_VERSION);
  std::set<std::string> extensions;
  for (GLint i = 0, count = gl.Integer(GL_NUM_EXTENSIONS); i < count; ++i) {
    extensions.insert(Text(gl.GetStringi(GL_EXTENSIONS, i)));
  }

  Capabilities result;
  result.info.name = Text(gl.GetString(GL_RENDERER));
  result.info.details = version_text;
  result.info.max_allocation_bytes = kMaxAllocationBytes;
  result.is_software = IsSoftwareRenderer(result.info.name);
  result.indexed_targets = minor_version >= 2 ||
                           extensions.contains("GL_OES_draw_buffers_indexed") ||
                           extensions.contains("GL_EXT_draw_buffers_indexed");
  if (extensions.contains("GL_EXT_clip_cull_distance")) {
    result.clip_distances = gl.Integer(kMaxClipDistances);
  }

  std::set<std::string>& features = result.info.features;
  if (minor_version >= 1) features.insert(kFeatureEs31);
  if (minor_version >= 2 || extensions.contains("GL_EXT_color_buffer_float")) {
    features.insert(kFeatureFloatTargets);
  }
  if (extensions.contains("GL_EXT_gpu_shader5")) features.insert(kFeaturePrecise);
  if (!result.is_software) features.insert(kFeatureUnboundedLoops);
  // GLSL lets fma() round twice, and has no way to ask whether it does.
  if (Text(gl.GetString(GL_VENDOR)).starts_with("NVIDIA") && result.Has(kFeaturePrecise)) {
    features.insert(kFeatureFusedMultiplyAdd);
  }

  GLint viewport[2] = {};
  gl.GetIntegerv(GL_MAX_VIEWPORT_DIMS, viewport);
  result.texture_side = std::min({gl.Integer(GL_MAX_TEXTURE_SIZE), viewport[0], viewport[1]});
  result.texture_layers = gl.Integer(GL_MAX_ARRAY_TEXTURE_LAYERS);
  result.texture_units = gl.Integer(GL_MAX_TEXTURE_IMAGE_UNITS);
  result.render_targets =
      std::min(gl.Integer(GL_MAX_DRAW_BUFFERS), gl.Integer(GL_MAX_COLOR_ATTACHMENTS));
  if (minor_version >= 1) QueryComputeLimits(gl, result);
  return result;
}

}  // namespace codegen::opengl
