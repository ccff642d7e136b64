// A caller's context as a device.

#include <fmt/core.h>

#include <chrono>
#include <string>

#include "codegen/runtime/opengl.h"
#include "codegen/support/error.h"
#include "runtime/opengl/borrowed_state.h"
#include "runtime/opengl/device.h"

namespace codegen {
namespace opengl {
namespace {

class AdoptedContext : public Context {
 public:
  explicit AdoptedContext(const Api& api)
      : Context(api),
        marker_(gl().CreateShader(GL_VERTEX_SHADER)),
        marker_text_(fmt::format("// codegen device {} {}", static_cast<const void*>(this),
                                 std::chrono::steady_clock::now().time_since_epoch().count())) {
    const char* text = marker_text_.c_str();
    gl().ShaderSource(marker_, 1, &text, nullptr);
  }

  bool is_adopted() const override { return true; }

 protected:
  void Enter(const std::function<void()>& work, Footprint footprint) override {
    if (!IsCurrent()) throw Error("the adopted OpenGL context is not current on this thread");
    // Reading an error clears it, and it would otherwise pass for ours.
    CheckErrors("from an earlier call by the program that owns the context");
    RequireLiveProgram();
    const BorrowedState state(*this, footprint);
    work();
  }

 private:
  // Only the window system could name the current context, and we do not know which one that is.
  // A shader with a text of our own exists in this context alone, and in those that share with it.
  bool IsCurrent() const {
    if (gl().GetString(GL_VERSION) == nullptr || !gl().IsShader(marker_)) return false;
    std::string text(marker_text_.size() + 2, '\0');
    GLsizei length = 0;
    gl().GetShaderSource(marker_, static_cast<GLsizei>(text.size()), &length, text.data());
    text.resize(length);
    return text == marker_text_;
  }

  // A deleted program lasts only while it is in use, so it could not be restored.
  void RequireLiveProgram() const {
    const GLint program = gl().Integer(GL_CURRENT_PROGRAM);
    GLint is_deleted = GL_FALSE;
    if (program != 0) gl().GetProgramiv(program, GL_DELETE_STATUS, &is_deleted);
    if (is_deleted == GL_FALSE) return;
    throw Error(
        fmt::format("program {} is deleted but still in use: call glUseProgram(0) first", program));
  }

  GLuint marker_;
  std::string marker_text_;
};

}  // namespace
}  // namespace opengl

std::shared_ptr<Device> AdoptOpenGLContext(const std::function<void*(const char*)>& find_function) {
  if (!find_function) throw Error("AdoptOpenGLContext needs a function that finds GL functions");
  return std::make_shared<opengl::GLDevice>(
      std::make_shared<opengl::AdoptedContext>(opengl::Api(find_function)));
}

}  // namespace codegen
