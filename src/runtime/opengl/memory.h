#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "codegen/runtime/device.h"
#include "runtime/opengl/texture.h"

namespace codegen::opengl {

// A new buffer, left bound to GL_COPY_WRITE_BUFFER.
Object MakeBufferObject(Context& context, int64_t bytes, GLenum usage);

// Bytes that are a buffer object or a texture of any format, as each kernel needs them. A form
// stays valid until another is written, so a tensor that is only read is converted once.
// Apart from the destructor, all of this is for use inside Context::Run.
class GLMemory : public Memory {
 public:
  GLMemory(Context& context, size_t bytes);

  // Throws Error unless `memory` belongs to `context`.
  static GLMemory& From(Memory& memory, const Context& context);

  // The bytes of the buffer object, and of a folded texture.
  int64_t capacity() const;

  // To write, a caller says how many of the first bytes it is sure to replace.
  GLuint BufferToRead();
  GLuint BufferToWrite(size_t replaced_bytes = 0);
  std::shared_ptr<Texture> TextureToRead(const TextureShape& shape);
  std::shared_ptr<Texture> TextureToWrite(const TextureShape& shape, size_t replaced_bytes = 0);

  // For ping-pong: a second texture like the one that was last given out for writing, and the swap
  // of the two once the second holds the contents.
  std::shared_ptr<Texture> Spare();
  void SwapWithSpare();

 protected:
  Context& context() const { return *context_; }
  // Called before every access.
  virtual void Prepare() {}
  // Forgets every other form: the contents are now those of `texture`, which stays for good.
  void ResetTo(const std::shared_ptr<Texture>& texture);

 private:
  struct Form {
    std::shared_ptr<Texture> texture;
    bool is_valid = false;
  };

  Form& FormOf(const TextureShape& shape);
  void InvalidateTextures();
  // Brings the buffer up to date.
  void Flush();

  std::shared_ptr<Context> context_;
  // The contents are those of `buffer_`, overlaid by `newest_` as far as that reaches.
  Object buffer_;
  std::shared_ptr<Texture> newest_;
  bool was_written_ = false;
  // The one that was used last is last.
  std::vector<Form> forms_;
  std::shared_ptr<Texture> spare_;
};

}  // namespace codegen::opengl
