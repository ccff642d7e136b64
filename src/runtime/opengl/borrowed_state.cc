#include "runtime/opengl/borrowed_state.h"

#include <array>

namespace codegen::opengl {
namespace {

constexpr GLenum kClipDistance0 = 0x3000;

// Depth, stencil and multisampling do nothing to a framebuffer without them.
constexpr GLenum kInterferingCapabilities[] = {GL_CULL_FACE, GL_DITHER, GL_RASTERIZER_DISCARD,
                                               GL_SCISSOR_TEST};

constexpr GLenum kPixelOffsets[] = {
    GL_PACK_ROW_LENGTH,    GL_PACK_SKIP_PIXELS, GL_PACK_SKIP_ROWS,     GL_UNPACK_ROW_LENGTH,
    GL_UNPACK_SKIP_PIXELS, GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_IMAGES, GL_UNPACK_IMAGE_HEIGHT};

using ColorMask = std::array<GLboolean, 4>;
constexpr ColorMask kAllChannels = {GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE};

}  // namespace

BorrowedState::BorrowedState(const Context& context, Footprint footprint) : gl_(context.gl()) {
  PauseTransformFeedback();
  BorrowDrawing();
  for (const GLenum capability : kInterferingCapabilities) Disable(capability);
  for (int i = 0; i < context.capabilities().clip_distances; ++i) Disable(kClipDistance0 + i);
  ResetRenderTargets(context.capabilities());
  ResetPixelTransfers();
  BorrowTextureUnits(footprint.texture_units);
  BorrowStorageBindings(footprint.storage_bindings);
}

BorrowedState::~BorrowedState() {
  for (; !undo_.empty(); undo_.pop_back()) undo_.back()();
}

// While it is running, the program cannot be changed.
void BorrowedState::PauseTransformFeedback() {
  if (!gl_.Integer(GL_TRANSFORM_FEEDBACK_ACTIVE) || gl_.Integer(GL_TRANSFORM_FEEDBACK_PAUSED))
    return;
  gl_.PauseTransformFeedback();
  undo_.emplace_back([this] { gl_.ResumeTransformFeedback(); });
}

void BorrowedState::BorrowDrawing() {
  std::array<GLint, 4> viewport = {};
  gl_.GetIntegerv(GL_VIEWPORT, viewport.data());
  // The caller's vertex array may have attributes that no draw accepts.
  GLuint empty_array = 0;
  gl_.GenVertexArrays(1, &empty_array);
  undo_.emplace_back([this, viewport, empty_array, array = Name(GL_VERTEX_ARRAY_BINDING),
                      program = Name(GL_CURRENT_PROGRAM), read = Name(GL_READ_FRAMEBUFFER_BINDING),
                      draw = Name(GL_DRAW_FRAMEBUFFER_BINDING)] {
    gl_.BindVertexArray(array);
    gl_.DeleteVertexArrays(1, &empty_array);
    gl_.UseProgram(program);
    gl_.BindFramebuffer(GL_READ_FRAMEBUFFER, read);
    gl_.BindFramebuffer(GL_DRAW_FRAMEBUFFER, draw);
    gl_.Viewport(viewport[0], viewport[1], viewport[2], viewport[3]);
  });
  gl_.BindVertexArray(empty_array);
}

void BorrowedState::Disable(GLenum capability) {
  if (!gl_.IsEnabled(capability)) return;
  gl_.Disable(capability);
  undo_.emplace_back([this, capability] { gl_.Enable(capability); });
}

void BorrowedState::ResetRenderTargets(const Capabilities& capabilities) {
  ColorMask mask = kAllChannels;
  if (!capabilities.indexed_targets) {
    Disable(GL_BLEND);
    gl_.GetBooleanv(GL_COLOR_WRITEMASK, mask.data());
    gl_.ColorMask(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
    undo_.emplace_back([this, mask] { gl_.ColorMask(mask[0], mask[1], mask[2], mask[3]); });
    return;
  }
  for (int i = 0; i < capabilities.render_targets; ++i) {
    if (gl_.IsEnabledi(GL_BLEND, i)) {
      gl_.Disablei(GL_BLEND, i);
      undo_.emplace_back([this, i] { gl_.Enablei(GL_BLEND, i); });
    }
    // ES 3.0 has indexed queries only for integers.
    std::array<GLint, 4> channels = {};
    gl_.GetIntegeri_v(GL_COLOR_WRITEMASK, i, channels.data());
    for (int c = 0; c < 4; ++c) mask[c] = channels[c] != 0 ? GL_TRUE : GL_FALSE;
    if (mask == kAllChannels) continue;
    gl_.ColorMaski(i, GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE);
    undo_.emplace_back([this, i, mask] { gl_.ColorMaski(i, mask[0], mask[1], mask[2], mask[3]); });
  }
}

void BorrowedState::ResetPixelTransfers() {
  const auto set = [&](GLenum name, GLint value) {
    const GLint before = gl_.Integer(name);
    if (before == value) return;
    gl_.PixelStorei(name, value);
    undo_.emplace_back([this, name, before] { gl_.PixelStorei(name, before); });
  };
  for (const GLenum name : kPixelOffsets) set(name, 0);
  set(GL_PACK_ALIGNMENT, 4);
  set(GL_UNPACK_ALIGNMENT, 4);
  KeepBuffer(GL_PIXEL_PACK_BUFFER, GL_PIXEL_PACK_BUFFER_BINDING);
  KeepBuffer(GL_PIXEL_UNPACK_BUFFER, GL_PIXEL_UNPACK_BUFFER_BINDING);
  KeepBuffer(GL_COPY_READ_BUFFER, GL_COPY_READ_BUFFER_BINDING);
  KeepBuffer(GL_COPY_WRITE_BUFFER, GL_COPY_WRITE_BUFFER_BINDING);
}

void BorrowedState::BorrowTextureUnits(int count) {
  undo_.emplace_back([this, active = Name(GL_ACTIVE_TEXTURE)] { gl_.ActiveTexture(active); });
  for (int unit = 0; unit < count; ++unit) {
    gl_.ActiveTexture(GL_TEXTURE0 + unit);
    undo_.emplace_back([this, unit, plain = Name(GL_TEXTURE_BINDING_2D),
                        array = Name(GL_TEXTURE_BINDING_2D_ARRAY),
                        sampler = Name(GL_SAMPLER_BINDING)] {
      gl_.ActiveTexture(GL_TEXTURE0 + unit);
      gl_.BindTexture(GL_TEXTURE_2D, plain);
      gl_.BindTexture(GL_TEXTURE_2D_ARRAY, array);
      gl_.BindSampler(unit, sampler);
    });
  }
}

void BorrowedState::BorrowStorageBindings(int count) {
  if (count == 0) return;
  // Binding to an index sets this one too, so it is restored after them.
  KeepBuffer(GL_SHADER_STORAGE_BUFFER, GL_SHADER_STORAGE_BUFFER_BINDING);
  for (int index = 0; index < count; ++index) {
    GLint buffer = 0;
    GLint64 start = 0;
    GLint64 size = 0;
    gl_.GetIntegeri_v(GL_SHADER_STORAGE_BUFFER_BINDING, index, &buffer);
    gl_.GetInteger64i_v(GL_SHADER_STORAGE_BUFFER_START, index, &start);
    gl_.GetInteger64i_v(GL_SHADER_STORAGE_BUFFER_SIZE, index, &size);
    undo_.emplace_back([this, index, buffer, start, size] {
      if (buffer == 0 || size == 0) {
        gl_.BindBufferBase(GL_SHADER_STORAGE_BUFFER, index, buffer);
      } else {
        gl_.BindBufferRange(GL_SHADER_STORAGE_BUFFER, index, buffer, start, size);
      }
    });
  }
}

void BorrowedState::KeepBuffer(GLenum target, GLenum query) {
  undo_.emplace_back([this, target, buffer = Name(query)] { gl_.BindBuffer(target, buffer); });
}

}  // namespace codegen::opengl
