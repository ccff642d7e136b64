#pragma once

#include <GLES3/gl3.h>

#include <functional>
#include <memory>
#include <vector>

#include "codegen/runtime/device.h"
#include "codegen/runtime/module.h"

namespace window {

// A moving picture, and beside it the same picture after a filter. All of it stays on the GPU.
// An OpenGL ES 3 context must be current, and the GL objects go when that context does.
class Scene {
 public:
  static constexpr int kWidth = 480;
  static constexpr int kHeight = 360;
  static constexpr float kGlow = 3;

  explicit Scene(const std::function<void*(const char*)>& find_function);

  // The program's own drawing, to its own texture.
  void Paint(float seconds) const;
  void Filter() const;
  // Copies both textures to a window twice as wide as the picture.
  void Show() const;

 private:
  struct Canvas {
    GLuint texture = 0;
    GLuint framebuffer = 0;
  };

  static Canvas MakeCanvas();

  Canvas picture_ = MakeCanvas();
  Canvas result_ = MakeCanvas();
  GLint seconds_location_ = -1;

  std::shared_ptr<codegen::Device> device_;
  codegen::Function filter_;
  std::vector<codegen::Argument> arguments_;
};

}  // namespace window
