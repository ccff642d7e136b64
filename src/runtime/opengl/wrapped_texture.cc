// A caller's texture as a tensor.

#include <fmt/core.h>

#include <array>
#include <string>

#include "codegen/runtime/opengl.h"
#include "codegen/support/error.h"
#include "runtime/opengl/device.h"
#include "runtime/opengl/memory.h"
#include "runtime/opengl/shader.h"

namespace codegen {
namespace opengl {
namespace {

void RequireTexture(const Api& gl, GLuint name) {
  if (!gl.IsTexture(name)) throw Error(fmt::format("the context has no texture {}", name));
}

// Between two pieces of our work, the contents are in the texture alone.
class WrappedTexture : public GLMemory {
 public:
  WrappedTexture(Context& context, const TextureShape& shape, GLuint name)
      : GLMemory(context, shape.bytes()),
        texture_(std::make_shared<Texture>(context, shape, name)) {}

  Address address() const override {
    constexpr int kSizeBits = 36;
    return {&context(), uint64_t{texture_->name()} << kSizeBits};
  }

 protected:
  void Prepare() override {
    if (run_ == context().run_count()) return;
    RequireTexture(context().gl(), texture_->name());
    run_ = context().run_count();
    ResetTo(texture_);
    // This converts only if the work has written another form.
    context().AtEndOfRun([this] { TextureToRead(texture_->shape()); });
  }

 private:
  std::shared_ptr<Texture> texture_;
  // The last piece of work that used the texture.
  uint64_t run_ = 0;
};

// GL's name for the format of the texture that is attached and bound, such as "RG16F". An unsized
// internal format has no name of its own, so this asks about the channels.
std::string AttachedFormat(const Context& context) {
  const Api& gl = context.gl();
  const auto query = [&](GLenum name) {
    GLint value = 0;
    gl.GetFramebufferAttachmentParameteriv(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, name, &value);
    return value;
  };
  std::string channels;
  std::string sized_channels;
  const GLint red_bits = query(GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE);
  bool is_uniform = true;
  for (int i = 0; i < 4; ++i) {
    const GLint bits = query(GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE + i);
    if (bits == 0) continue;
    channels += "RGBA"[i];
    sized_channels += fmt::format("{}{}", "RGBA"[i], bits);
    is_uniform = is_uniform && bits == red_bits;
  }
  if (channels.empty()) return "not a color image";
  const std::string name = is_uniform ? fmt::format("{}{}", channels, red_bits) : sized_channels;
  if (query(GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING) == GL_SRGB) return "S" + name;
  GLint component_type = query(GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE);
  // NVIDIA does not say of an attachment that it is signed normalized.
  if (context.capabilities().Has(kFeatureEs31)) {
    gl.GetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_RED_TYPE, &component_type);
  }
  switch (component_type) {
    case GL_FLOAT:
      return name + "F";
    case GL_INT:
      return name + "I";
    case GL_UNSIGNED_INT:
      return name + "UI";
    case GL_SIGNED_NORMALIZED:
      return name + "_SNORM";
    default:
      return name;
  }
}

const TexelFormat& FindFormat(const Context& context, GLuint name, DataType type) {
  const Api& gl = context.gl();
  const Framebuffer framebuffer(context);
  gl.FramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, name, 0);
  const std::string found = AttachedFormat(context);
  // Some drivers refuse the questions about a texture that has no image.
  gl.GetError();
  std::string accepted;
  for (const TexelFormat& format : TexelFormats()) {
    if (format.element != type) continue;
    if (format.name == found) return format;
    accepted += fmt::format("{}{}", accepted.empty() ? "" : " or ", format.name);
  }
  if (accepted.empty()) throw Error("OpenGL has no texture format for " + type.ToString());
  throw Error(fmt::format("texture {} is {}, but a tensor of {} needs {}", name, found,
                          type.ToString(), accepted));
}

// These two are about the texture that is bound.
void RequirePlainSampling(const Api& gl, GLuint name) {
  const auto query = [&](GLenum parameter) {
    GLint value = 0;
    gl.GetTexParameteriv(GL_TEXTURE_2D, parameter, &value);
    return value;
  };
  if (query(GL_TEXTURE_BASE_LEVEL) != 0) {
    throw Error(fmt::format("texture {} has a base level other than 0", name));
  }
  for (int i = 0; i < 4; ++i) {
    if (query(GL_TEXTURE_SWIZZLE_R + i) == GL_RED + i) continue;
    throw Error(fmt::format("texture {} has a swizzle", name));
  }
}

void RequireSize(const Context& context, GLuint name, const TextureShape& shape) {
  const Api& gl = context.gl();
  if (context.capabilities().Has(kFeatureEs31)) {
    GLint width = 0;
    GLint height = 0;
    gl.GetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_WIDTH, &width);
    gl.GetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_HEIGHT, &height);
    if (width == shape.width && height == shape.height) return;
    throw Error(fmt::format("texture {} is {} wide and {} high, not {} wide and {} high", name,
                            width, height, shape.width, shape.height));
  }
  // ES 3.0 cannot tell a size, but it refuses even an empty update beyond the edge.
  const auto reaches = [&](GLint x, GLint y) {
    const std::array<uint32_t, 4> unused = {};
    gl.TexSubImage2D(GL_TEXTURE_2D, 0, x, y, 0, 0, shape.format->layout, shape.format->type,
                     unused.data());
    return gl.GetError() == GL_NO_ERROR;
  };
  gl.BindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
  if (!reaches(shape.width, shape.height) || reaches(shape.width + 1, 0) ||
      reaches(0, shape.height + 1)) {
    throw Error(
        fmt::format("texture {} is not {} wide and {} high", name, shape.width, shape.height));
  }
}

std::shared_ptr<Memory> Wrap(Context& context, GLuint name, DataType type, int64_t height,
                             int64_t width) {
  const Api& gl = context.gl();
  RequireTexture(gl, name);
  gl.ActiveTexture(GL_TEXTURE0);
  gl.BindTexture(GL_TEXTURE_2D, name);
  if (gl.GetError() != GL_NO_ERROR) {
    throw Error(fmt::format("texture {} is not a GL_TEXTURE_2D", name));
  }
  RequirePlainSampling(gl, name);
  const TextureShape shape =
      TextureShape::Image(FindFormat(context, name, type), width, height, context.capabilities());
  RequireSize(context, name, shape);
  return std::make_shared<WrappedTexture>(context, shape, name);
}

}  // namespace
}  // namespace opengl

Tensor WrapOpenGLTexture(const std::shared_ptr<Device>& device, uint32_t texture, DataType type,
                         int64_t height, int64_t width) {
  const auto* ours = dynamic_cast<const opengl::GLDevice*>(device.get());
  if (ours == nullptr || !ours->context().is_adopted()) {
    throw Error("a texture can be wrapped only on a device from AdoptOpenGLContext");
  }
  if (height <= 0 || width <= 0) {
    throw Error(fmt::format("a texture cannot be {} wide and {} high", width, height));
  }
  std::shared_ptr<Memory> memory;
  ours->context().Run("wrapping a texture", [&] {
    memory = opengl::Wrap(ours->context(), texture, type, height, width);
  });
  return {device, std::move(memory), type, {height, width, 4}};
}

}  // namespace codegen
