#include "runtime/opengl/context.h"

#include <fmt/core.h>

#include <exception>
#include <string>

#include "codegen/support/error.h"

namespace codegen::opengl {
namespace {

// A context has one flag for each kind of error, and a lost context may report for ever.
constexpr int kMaxErrorFlags = 8;

std::string ErrorName(GLenum error) {
  switch (error) {
    case GL_INVALID_ENUM:
      return "GL_INVALID_ENUM";
    case GL_INVALID_VALUE:
      return "GL_INVALID_VALUE";
    case GL_INVALID_OPERATION:
      return "GL_INVALID_OPERATION";
    case GL_INVALID_FRAMEBUFFER_OPERATION:
      return "GL_INVALID_FRAMEBUFFER_OPERATION";
    case GL_OUT_OF_MEMORY:
      return "GL_OUT_OF_MEMORY";
    case GL_CONTEXT_LOST:
      return "GL_CONTEXT_LOST";
    default:
      return fmt::format("error {:#x}", error);
  }
}

}  // namespace

void Context::Run(std::string_view activity, const std::function<void()>& work,
                  Footprint footprint) {
  const std::lock_guard lock(run_mutex_);
  ++run_count_;
  Enter([&] { RunEntered(activity, work); }, footprint);
}

void Context::RunEntered(std::string_view activity, const std::function<void()>& work) {
  std::exception_ptr failure;
  const auto attempt = [&](const std::function<void()>& step) {
    try {
      step();
    } catch (...) {
      if (!failure) failure = std::current_exception();
    }
  };
  DeleteDiscarded();
  attempt(work);
  for (const auto& cleanup : std::exchange(cleanups_, {})) attempt(cleanup);
  DeleteDiscarded();
  attempt([&] { CheckErrors(activity); });
  if (failure) std::rethrow_exception(failure);
}

void Context::CheckErrors(std::string_view activity) const {
  const GLenum first = gl_.GetError();
  if (first == GL_NO_ERROR) return;
  for (int i = 0; i < kMaxErrorFlags && gl_.GetError() != GL_NO_ERROR; ++i) continue;
  throw Error(
      fmt::format("{} reported {} {}", capabilities_.info.name, ErrorName(first), activity));
}

void Context::Discard(ObjectKind kind, GLuint name) {
  {
    const std::lock_guard lock(discard_mutex_);
    discarded_.emplace_back(kind, name);
  }
  OnDiscard();
}

void Context::DeleteDiscarded() {
  const std::lock_guard lock(discard_mutex_);
  for (const auto& [kind, name] : std::exchange(discarded_, {})) {
    switch (kind) {
      case ObjectKind::kBuffer:
        gl_.DeleteBuffers(1, &name);
        break;
      case ObjectKind::kTexture:
        gl_.DeleteTextures(1, &name);
        break;
      case ObjectKind::kSampler:
        gl_.DeleteSamplers(1, &name);
        break;
      case ObjectKind::kShader:
        gl_.DeleteShader(name);
        break;
      case ObjectKind::kProgram:
        gl_.DeleteProgram(name);
        break;
    }
  }
}

Object& Object::operator=(Object&& other) noexcept {
  std::swap(context_, other.context_);
  std::swap(kind_, other.kind_);
  std::swap(name_, other.name_);
  return *this;
}

}  // namespace codegen::opengl
