#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "codegen/support/data_type.h"

namespace codegen {

// The shader of one kernel, and what a program must know to run it. docs/opengl.md has the rules.
struct OpenGLShader {
  enum class ArgumentKind : uint8_t {
    kInputTexture,
    kOutputTexture,
    kInputImage,
    kOutputImage,
    kStorageBuffer,
    kUniform,
    // The render target in which a fragment shader leaves the code of its fault.
    kFaultTarget,
  };

  // One way in which the shader uses a parameter of its kernel, which may have several, or none.
  struct Argument {
    int parameter = 0;
    ArgumentKind kind = ArgumentKind::kUniform;
    std::string name;
    // The uniform's type, or the elements'.
    DataType type;
  };

  // GLSL, with the other members in a comment at the top.
  std::string source;
  // Texture units, render targets and storage bindings are each numbered in this order.
  std::vector<Argument> arguments;
  // The texels or work-groups of a launch in each dimension, as IR text.
  std::vector<std::string> extent;
};

}  // namespace codegen
