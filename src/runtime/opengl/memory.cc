#include "runtime/opengl/memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/support/error.h"
#include "runtime/strides.h"
#include "support/check.h"

namespace codegen::opengl {
namespace {

// Pooled workspace takes on many formats in turn. This bounds what it keeps of them.
constexpr size_t kMaxForms = 3;

}  // namespace

Object MakeBufferObject(Context& context, int64_t bytes, GLenum usage) {
  const Api& gl = context.gl();
  GLuint name = 0;
  gl.GenBuffers(1, &name);
  Object buffer(context, ObjectKind::kBuffer, name);
  gl.BindBuffer(GL_COPY_WRITE_BUFFER, name);
  gl.BufferData(GL_COPY_WRITE_BUFFER, bytes, nullptr, usage);
  context.CheckErrors(fmt::format("allocating {} bytes", bytes));
  return buffer;
}

GLMemory::GLMemory(Context& context, size_t bytes)
    : Memory(bytes), context_(context.shared_from_this()) {}

GLMemory& GLMemory::From(Memory& memory, const Context& context) {
  auto* ours = dynamic_cast<GLMemory*>(&memory);
  if (ours == nullptr || ours->context_.get() != &context) {
    throw Error("the memory belongs to another device");
  }
  return *ours;
}

int64_t GLMemory::capacity() const {
  return RoundUp(static_cast<int64_t>(bytes()), kAllocationPadding);
}

GLuint GLMemory::BufferToRead() {
  Prepare();
  Flush();
  return buffer_.name();
}

GLuint GLMemory::BufferToWrite(size_t replaced_bytes) {
  Prepare();
  if (replaced_bytes >= used_bytes()) newest_ = nullptr;
  Flush();
  InvalidateTextures();
  was_written_ = true;
  return buffer_.name();
}

std::shared_ptr<Texture> GLMemory::TextureToRead(const TextureShape& shape) {
  Prepare();
  Form& form = FormOf(shape);
  if (!form.is_valid && was_written_) {
    Flush();
    form.texture->ReadFrom(buffer_.name());
  }
  form.is_valid = true;
  return form.texture;
}

std::shared_ptr<Texture> GLMemory::TextureToWrite(const TextureShape& shape,
                                                  size_t replaced_bytes) {
  Prepare();
  if (replaced_bytes < used_bytes()) {
    const std::shared_ptr<Texture> texture = TextureToRead(shape);
    // An image may cover less than the texture that it supersedes.
    if (newest_ && newest_ != texture) Flush();
  }
  Form& form = FormOf(shape);
  InvalidateTextures();
  form.is_valid = true;
  was_written_ = true;
  newest_ = form.texture;
  return newest_;
}

std::shared_ptr<Texture> GLMemory::Spare() {
  if (!spare_ || spare_->shape() != newest_->shape()) {
    spare_ = std::make_shared<Texture>(*context_, newest_->shape());
  }
  return spare_;
}

void GLMemory::SwapWithSpare() {
  Form& form = FormOf(spare_->shape());
  std::swap(form.texture, spare_);
  newest_ = form.texture;
}

void GLMemory::ResetTo(const std::shared_ptr<Texture>& texture) {
  if (forms_.empty()) forms_.push_back({texture});
  for (Form& form : forms_) form.is_valid = form.texture == texture;
  newest_ = texture;
  was_written_ = true;
}

GLMemory::Form& GLMemory::FormOf(const TextureShape& shape) {
  CODEGEN_CHECK(shape.bytes() <= capacity());
  const auto found =
      std::ranges::find(forms_, shape, [](const Form& form) { return form.texture->shape(); });
  if (found != forms_.end()) {
    std::rotate(found, found + 1, forms_.end());
    return forms_.back();
  }
  if (forms_.size() >= kMaxForms) {
    forms_.erase(std::ranges::find_if(forms_, [&](const Form& form) {
      return form.texture != newest_ && form.texture->is_owned();
    }));
  }
  return forms_.emplace_back(Form{std::make_shared<Texture>(*context_, shape)});
}

void GLMemory::InvalidateTextures() {
  for (Form& form : forms_) form.is_valid = false;
}

void GLMemory::Flush() {
  if (!buffer_) buffer_ = MakeBufferObject(*context_, capacity(), GL_DYNAMIC_COPY);
  if (newest_) newest_->WriteTo(buffer_.name());
  newest_ = nullptr;
}

}  // namespace codegen::opengl
