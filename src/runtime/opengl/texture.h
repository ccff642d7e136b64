#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "codegen/support/data_type.h"
#include "runtime/opengl/context.h"

namespace codegen::opengl {

// An RGBA format. `layout` and `type` move its texels to and from memory unchanged.
struct TexelFormat {
  std::string_view name;
  DataType element;
  GLenum internal;
  GLenum layout;
  GLenum type;

  int bytes() const { return 4 * element.bytes(); }
};

std::span<const TexelFormat> TexelFormats();
// The format in which shaders expect such a buffer. Throws Error if there is none.
const TexelFormat& FormatOf(DataType element, Storage storage);

struct TextureShape {
  const TexelFormat* format = nullptr;
  int width = 0;
  int height = 0;
  // 0 for a plain 2-D texture.
  int layers = 0;
  // Those that hold data. A folded texture may have more.
  int64_t texels = 0;

  // These two throw Error if the device has no texture so large.
  static TextureShape Folded(const TexelFormat& format, int64_t bytes, const Capabilities& limits);
  static TextureShape Image(const TexelFormat& format, int64_t width, int64_t height,
                            const Capabilities& limits);

  GLenum target() const { return layers == 0 ? GL_TEXTURE_2D : GL_TEXTURE_2D_ARRAY; }
  int64_t bytes() const { return texels * format->bytes(); }
  // Counted through all layers.
  int64_t RowsHolding(int64_t count) const { return (count + width - 1) / width; }

  friend bool operator==(const TextureShape&, const TextureShape&) = default;
};

// Apart from the destructor, all of this is for use inside Context::Run, and changes bindings.
class Texture {
 public:
  // A new texture, with undefined contents.
  Texture(Context& context, const TextureShape& shape);
  // Refers to a texture that someone else owns.
  Texture(Context& context, const TextureShape& shape, GLuint name);

  GLuint name() const { return name_; }
  const TextureShape& shape() const { return shape_; }
  bool is_owned() const { return static_cast<bool>(owner_); }

  void Bind(int unit) const;
  // Attaches one layer to the framebuffer that is bound.
  void Attach(int render_target, int layer) const;

  // These two move shape().bytes() from and to the start of a buffer object.
  void ReadFrom(GLuint buffer);
  void WriteTo(GLuint buffer) const;
  // From a texture of the same shape. Rows are counted through all layers.
  void CopyRows(const Texture& from, int64_t begin, int64_t end);

 private:
  Context& context_;
  TextureShape shape_;
  Object owner_;
  GLuint name_ = 0;
};

// A sampler under which texelFetch works on any texture, whatever its own filters are.
Object MakeFetchSampler(Context& context);

// A framebuffer that is bound for as long as it exists. Contexts do not share framebuffers, and one
// keeps its textures alive, so none outlives a Run.
class Framebuffer {
 public:
  explicit Framebuffer(const Context& context);
  ~Framebuffer();
  Framebuffer(const Framebuffer&) = delete;
  Framebuffer& operator=(const Framebuffer&) = delete;

  // Throws Error if the driver cannot use what is attached.
  void CheckComplete() const;

 private:
  const Context& context_;
  GLuint name_ = 0;
};

}  // namespace codegen::opengl
