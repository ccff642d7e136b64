#include "runtime/opengl/texture.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>
#include <vector>

#include "codegen/support/error.h"
#include "runtime/opengl/shader.h"
#include "support/float_bits.h"

namespace codegen::opengl {
namespace {

constexpr TexelFormat kFormats[] = {
    {"RGBA8", kU8, GL_RGBA8, GL_RGBA, GL_UNSIGNED_BYTE},
    {"RGBA8UI", kU8, GL_RGBA8UI, GL_RGBA_INTEGER, GL_UNSIGNED_BYTE},
    {"RGBA8I", kI8, GL_RGBA8I, GL_RGBA_INTEGER, GL_BYTE},
    {"RGBA16UI", kU16, GL_RGBA16UI, GL_RGBA_INTEGER, GL_UNSIGNED_SHORT},
    {"RGBA16I", kI16, GL_RGBA16I, GL_RGBA_INTEGER, GL_SHORT},
    {"RGBA32UI", kU32, GL_RGBA32UI, GL_RGBA_INTEGER, GL_UNSIGNED_INT},
    {"RGBA32I", kI32, GL_RGBA32I, GL_RGBA_INTEGER, GL_INT},
    {"RGBA16F", kF16, GL_RGBA16F, GL_RGBA, GL_HALF_FLOAT},
    {"RGBA32F", kF32, GL_RGBA32F, GL_RGBA, GL_FLOAT},
};

// Consecutive texels that make a rectangle at the left edge of one layer.
struct Band {
  int layer;
  int y;
  int width;
  int height;
  int64_t first_texel;

  int64_t texels() const { return int64_t{width} * height; }
};

// `begin` is the first texel of a row.
std::vector<Band> Bands(const TextureShape& shape, int64_t begin, int64_t end) {
  std::vector<Band> bands;
  while (begin < end) {
    const int64_t row = begin / shape.width;
    const int y = static_cast<int>(row % shape.height);
    const int64_t full_rows = std::min<int64_t>((end - begin) / shape.width, shape.height - y);
    bands.push_back({static_cast<int>(row / shape.height), y,
                     full_rows > 0 ? shape.width : static_cast<int>(end - begin),
                     std::max(static_cast<int>(full_rows), 1), begin});
    begin += bands.back().texels();
  }
  return bands;
}

// With a pixel buffer bound, GL takes an offset in place of a pointer.
void* AsPointer(int64_t offset) {
  return reinterpret_cast<void*>(offset);  // NOLINT(performance-no-int-to-ptr)
}

// The type in which every driver must be able to read the format back.
GLenum GuaranteedReadType(const TexelFormat& format) {
  if (format.internal == GL_RGBA8) return GL_UNSIGNED_BYTE;
  if (format.element.is_float()) return GL_FLOAT;
  return format.element.is_signed() ? GL_INT : GL_UNSIGNED_INT;
}

// Asks about the framebuffer that is bound. An ES 3.0 context gets only what is guaranteed.
bool ReadsUnchanged(const Context& context, const TexelFormat& format) {
  const auto offered = [&](GLenum name) { return static_cast<GLenum>(context.gl().Integer(name)); };
  return format.type == GuaranteedReadType(format) ||
         (context.capabilities().Has(kFeatureEs31) &&
          offered(GL_IMPLEMENTATION_COLOR_READ_FORMAT) == format.layout &&
          offered(GL_IMPLEMENTATION_COLOR_READ_TYPE) == format.type);
}

// Reads a band with 32 bits a channel, and narrows it on the host.
std::vector<std::byte> ReadAndNarrow(const Api& gl, const TexelFormat& format, const Band& band) {
  std::vector<uint32_t> wide(4 * band.texels());
  gl.BindBuffer(GL_PIXEL_PACK_BUFFER, 0);
  gl.ReadPixels(0, band.y, band.width, band.height, format.layout, GuaranteedReadType(format),
                wide.data());
  const size_t size = format.element.bytes();
  std::vector<std::byte> narrow(wide.size() * size);
  for (size_t i = 0; i < wide.size(); ++i) {
    const uint64_t bits =
        format.element.is_float() ? FloatToBits(std::bit_cast<float>(wide[i]), kF16) : wide[i];
    std::memcpy(&narrow[i * size], &bits, size);
  }
  return narrow;
}

}  // namespace

std::span<const TexelFormat> TexelFormats() { return kFormats; }

const TexelFormat& FormatOf(DataType element, Storage storage) {
  for (const TexelFormat& format : kFormats) {
    // An image of bytes is the ordinary kind of texture that programs draw with.
    if (format.internal == GL_RGBA8 && storage != Storage::kImage) continue;
    if (format.element == element) return format;
  }
  throw Error(fmt::format("OpenGL has no texture format for {}", element.ToString()));
}

TextureShape TextureShape::Folded(const TexelFormat& format, int64_t bytes,
                                  const Capabilities& limits) {
  const int64_t texels = bytes / format.bytes();
  const int64_t rows = (texels + kFoldSide - 1) / kFoldSide;
  const int64_t layers = (rows + kFoldSide - 1) / kFoldSide;
  if (layers > limits.texture_layers) {
    throw Error(fmt::format("a texture of {} texels is beyond the limit of {}, which is {}", texels,
                            limits.info.name, limits.texture_layers * kLayerTexels));
  }
  return {&format, static_cast<int>(std::min<int64_t>(texels, kFoldSide)),
          static_cast<int>(std::min<int64_t>(rows, kFoldSide)), static_cast<int>(layers), texels};
}

TextureShape TextureShape::Image(const TexelFormat& format, int64_t width, int64_t height,
                                 const Capabilities& limits) {
  if (std::max(width, height) > limits.texture_side) {
    throw Error(fmt::format("an image of {} x {} texels is beyond the limit of {}, {} a side",
                            width, height, limits.info.name, limits.texture_side));
  }
  return {&format, static_cast<int>(width), static_cast<int>(height), 0, width * height};
}

Texture::Texture(Context& context, const TextureShape& shape) : context_(context), shape_(shape) {
  const Api& gl = context.gl();
  gl.GenTextures(1, &name_);
  owner_ = Object(context, ObjectKind::kTexture, name_);
  Bind(0);
  if (shape.layers == 0) {
    gl.TexStorage2D(shape.target(), 1, shape.format->internal, shape.width, shape.height);
  } else {
    gl.TexStorage3D(shape.target(), 1, shape.format->internal, shape.width, shape.height,
                    shape.layers);
  }
  context.CheckErrors(
      fmt::format("allocating an {} texture of {} bytes", shape.format->name, shape.bytes()));
}

Texture::Texture(Context& context, const TextureShape& shape, GLuint name)
    : context_(context), shape_(shape), name_(name) {}

void Texture::Bind(int unit) const {
  context_.gl().ActiveTexture(GL_TEXTURE0 + unit);
  context_.gl().BindTexture(shape_.target(), name_);
}

void Texture::Attach(int render_target, int layer) const {
  const GLenum attachment = GL_COLOR_ATTACHMENT0 + render_target;
  if (shape_.layers == 0) {
    context_.gl().FramebufferTexture2D(GL_FRAMEBUFFER, attachment, GL_TEXTURE_2D, name_, 0);
  } else {
    context_.gl().FramebufferTextureLayer(GL_FRAMEBUFFER, attachment, name_, 0, layer);
  }
}

void Texture::ReadFrom(GLuint buffer) {
  const Api& gl = context_.gl();
  const TexelFormat& format = *shape_.format;
  Bind(0);
  gl.BindBuffer(GL_PIXEL_UNPACK_BUFFER, buffer);
  for (const Band& band : Bands(shape_, 0, shape_.texels)) {
    const void* offset = AsPointer(band.first_texel * format.bytes());
    if (shape_.layers == 0) {
      gl.TexSubImage2D(shape_.target(), 0, 0, band.y, band.width, band.height, format.layout,
                       format.type, offset);
    } else {
      gl.TexSubImage3D(shape_.target(), 0, 0, band.y, band.layer, band.width, band.height, 1,
                       format.layout, format.type, offset);
    }
  }
  gl.BindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
  context_.CheckErrors("copying a buffer to a texture");
}

void Texture::WriteTo(GLuint buffer) const {
  const Api& gl = context_.gl();
  const TexelFormat& format = *shape_.format;
  const Framebuffer framebuffer(context_);
  for (const Band& band : Bands(shape_, 0, shape_.texels)) {
    Attach(0, band.layer);
    framebuffer.CheckComplete();
    const int64_t offset = band.first_texel * format.bytes();
    if (ReadsUnchanged(context_, format)) {
      gl.BindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
      gl.ReadPixels(0, band.y, band.width, band.height, format.layout, format.type,
                    AsPointer(offset));
    } else {
      const std::vector<std::byte> bytes = ReadAndNarrow(gl, format, band);
      gl.BindBuffer(GL_COPY_WRITE_BUFFER, buffer);
      gl.BufferSubData(GL_COPY_WRITE_BUFFER, offset, std::ssize(bytes), bytes.data());
    }
  }
  gl.BindBuffer(GL_PIXEL_PACK_BUFFER, 0);
  context_.CheckErrors("copying a texture to a buffer");
}

void Texture::CopyRows(const Texture& from, int64_t begin, int64_t end) {
  if (begin >= end) return;
  const Api& gl = context_.gl();
  const Framebuffer framebuffer(context_);
  Bind(0);
  for (const Band& band : Bands(shape_, begin * shape_.width, end * shape_.width)) {
    from.Attach(0, band.layer);
    framebuffer.CheckComplete();
    if (shape_.layers == 0) {
      gl.CopyTexSubImage2D(shape_.target(), 0, 0, band.y, 0, band.y, band.width, band.height);
    } else {
      gl.CopyTexSubImage3D(shape_.target(), 0, 0, band.y, band.layer, 0, band.y, band.width,
                           band.height);
    }
  }
}

Object MakeFetchSampler(Context& context) {
  const Api& gl = context.gl();
  GLuint name = 0;
  gl.GenSamplers(1, &name);
  gl.SamplerParameteri(name, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  gl.SamplerParameteri(name, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  return {context, ObjectKind::kSampler, name};
}

Framebuffer::Framebuffer(const Context& context) : context_(context) {
  context.gl().GenFramebuffers(1, &name_);
  context.gl().BindFramebuffer(GL_FRAMEBUFFER, name_);
}

Framebuffer::~Framebuffer() { context_.gl().DeleteFramebuffers(1, &name_); }

void Framebuffer::CheckComplete() const {
  const GLenum status = context_.gl().CheckFramebufferStatus(GL_FRAMEBUFFER);
  if (status == GL_FRAMEBUFFER_COMPLETE) return;
  throw Error(fmt::format("{} cannot render to these textures (framebuffer status {:#x})",
                          context_.capabilities().info.name, status));
}

}  // namespace codegen::opengl
