#include "opengl/gl_state.h"

#include <fmt/core.h>

namespace codegen {
namespace {

struct Query {
  const char* name;
  GLenum id;
};

#define CODEGEN_QUERY(name) {#name, GL_##name}
constexpr Query kPlain[] = {CODEGEN_QUERY(ACTIVE_TEXTURE),
                            CODEGEN_QUERY(ARRAY_BUFFER_BINDING),
                            CODEGEN_QUERY(BLEND),
                            CODEGEN_QUERY(BLEND_DST_RGB),
                            CODEGEN_QUERY(BLEND_SRC_RGB),
                            CODEGEN_QUERY(COLOR_WRITEMASK),
                            CODEGEN_QUERY(COPY_READ_BUFFER_BINDING),
                            CODEGEN_QUERY(COPY_WRITE_BUFFER_BINDING),
                            CODEGEN_QUERY(CULL_FACE),
                            CODEGEN_QUERY(CULL_FACE_MODE),
                            CODEGEN_QUERY(CURRENT_PROGRAM),
                            CODEGEN_QUERY(DEPTH_TEST),
                            CODEGEN_QUERY(DITHER),
                            CODEGEN_QUERY(DRAW_BUFFER0),
                            CODEGEN_QUERY(DRAW_BUFFER1),
                            CODEGEN_QUERY(DRAW_FRAMEBUFFER_BINDING),
                            CODEGEN_QUERY(ELEMENT_ARRAY_BUFFER_BINDING),
                            CODEGEN_QUERY(PACK_ALIGNMENT),
                            CODEGEN_QUERY(PACK_ROW_LENGTH),
                            CODEGEN_QUERY(PACK_SKIP_PIXELS),
                            CODEGEN_QUERY(PACK_SKIP_ROWS),
                            CODEGEN_QUERY(PIXEL_PACK_BUFFER_BINDING),
                            CODEGEN_QUERY(PIXEL_UNPACK_BUFFER_BINDING),
                            CODEGEN_QUERY(RASTERIZER_DISCARD),
                            CODEGEN_QUERY(READ_BUFFER),
                            CODEGEN_QUERY(READ_FRAMEBUFFER_BINDING),
                            CODEGEN_QUERY(RENDERBUFFER_BINDING),
                            CODEGEN_QUERY(SAMPLE_COVERAGE),
                            CODEGEN_QUERY(SCISSOR_BOX),
                            CODEGEN_QUERY(SCISSOR_TEST),
                            CODEGEN_QUERY(STENCIL_TEST),
                            CODEGEN_QUERY(TRANSFORM_FEEDBACK_ACTIVE),
                            CODEGEN_QUERY(TRANSFORM_FEEDBACK_PAUSED),
                            CODEGEN_QUERY(UNIFORM_BUFFER_BINDING),
                            CODEGEN_QUERY(UNPACK_ALIGNMENT),
                            CODEGEN_QUERY(UNPACK_IMAGE_HEIGHT),
                            CODEGEN_QUERY(UNPACK_ROW_LENGTH),
                            CODEGEN_QUERY(UNPACK_SKIP_IMAGES),
                            CODEGEN_QUERY(UNPACK_SKIP_PIXELS),
                            CODEGEN_QUERY(UNPACK_SKIP_ROWS),
                            CODEGEN_QUERY(VERTEX_ARRAY_BINDING),
                            CODEGEN_QUERY(VIEWPORT)};
constexpr Query kOfEachUnit[] = {CODEGEN_QUERY(SAMPLER_BINDING), CODEGEN_QUERY(TEXTURE_BINDING_2D),
                                 CODEGEN_QUERY(TEXTURE_BINDING_2D_ARRAY)};
constexpr Query kOfEachStorageBinding[] = {CODEGEN_QUERY(SHADER_STORAGE_BUFFER_BINDING),
                                           CODEGEN_QUERY(SHADER_STORAGE_BUFFER_SIZE),
                                           CODEGEN_QUERY(SHADER_STORAGE_BUFFER_START)};
#undef CODEGEN_QUERY

}  // namespace

GLState ReadGLState(const FindFunction& find) {
  GLState state;
  const auto read = [&](const std::string& name, GLenum id) {
    CODEGEN_GL(GetIntegerv)(id, state[name].data());
    return state[name][0];
  };
  const auto read_indexed = [&](const char* name, GLenum id, int index) {
    CODEGEN_GL(GetIntegeri_v)(id, index, state[fmt::format("{}[{}]", name, index)].data());
  };
  for (const Query& query : kPlain) read(query.name, query.id);
  for (int unit = read("units", GL_MAX_TEXTURE_IMAGE_UNITS); unit-- > 0;) {
    CODEGEN_GL(ActiveTexture)(GL_TEXTURE0 + unit);
    for (const Query& query : kOfEachUnit) read(fmt::format("{}[{}]", query.name, unit), query.id);
  }
  CODEGEN_GL(ActiveTexture)(state["ACTIVE_TEXTURE"][0]);

  const int minor_version = read("version", GL_MINOR_VERSION);
  if (minor_version >= 1) {
    read("SHADER_STORAGE_BUFFER_BINDING", GL_SHADER_STORAGE_BUFFER_BINDING);
    for (int i = read("bindings", GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS); i-- > 0;) {
      for (const Query& query : kOfEachStorageBinding) read_indexed(query.name, query.id, i);
    }
  }
  for (int i = minor_version >= 2 ? read("targets", GL_MAX_DRAW_BUFFERS) : 0; i-- > 0;) {
    read_indexed("COLOR_WRITEMASK", GL_COLOR_WRITEMASK, i);
    state[fmt::format("BLEND[{}]", i)][0] = CODEGEN_GL(IsEnabledi)(GL_BLEND, i);
  }
  state["error"][0] = static_cast<GLint>(CODEGEN_GL(GetError)());
  return state;
}

}  // namespace codegen
