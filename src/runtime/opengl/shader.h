#pragma once

// What the generator and the runtime of the OpenGL backend agree on.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/support/data_type.h"

namespace codegen::opengl {

// A Storage::kTexture buffer is a 2-D array texture, filled row by row and layer by layer.
inline constexpr int kFoldBits = 10;
inline constexpr int kFoldSide = 1 << kFoldBits;
inline constexpr int64_t kLayerTexels = int64_t{kFoldSide} * kFoldSide;

// The uniforms that tell a fragment shader where it is. Over folded textures they are ints; over an
// image there is only the second, an ivec2.
inline constexpr const char* kLayerUniform = "layer";
inline constexpr const char* kExtentUniform = "extent";

// Entries of DeviceInfo::features.
inline constexpr const char* kFeatureEs31 = "OpenGL ES 3.1";
inline constexpr const char* kFeatureFloatTargets = "EXT_color_buffer_float";
inline constexpr const char* kFeaturePrecise = "EXT_gpu_shader5";
inline constexpr const char* kFeatureFusedMultiplyAdd = "fused multiply-add";
inline constexpr const char* kFeatureUnboundedLoops = "unbounded loops";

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

// One way in which a shader uses a parameter of its kernel. A parameter may have several, or none.
struct ShaderArgument {
  int parameter = 0;
  ArgumentKind kind = ArgumentKind::kUniform;
  std::string name;
  // The uniform's type, or the elements'.
  DataType type;
};

// Texture units, render targets and storage bindings are each numbered in the order of `arguments`.
struct OpenGLShader {
  // GLSL, with the other members in a comment at the top.
  std::string source;
  std::vector<ShaderArgument> arguments;
  // The texels or work-groups of a launch in each dimension, as IR text.
  std::vector<std::string> extent;

  // The comment that lists `extent` and `arguments`.
  std::string Describe() const;
  // Reads that comment back, so that a module needs to store only the source.
  static OpenGLShader FromSource(std::string source);
};

}  // namespace codegen::opengl
