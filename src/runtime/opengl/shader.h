#pragma once

// What the generator and the runtime of the OpenGL backend agree on.

#include <cstdint>
#include <string>

#include "codegen/runtime/opengl_shader.h"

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

using ArgumentKind = OpenGLShader::ArgumentKind;
using ShaderArgument = OpenGLShader::Argument;

// The comment that lists the shader's extent and arguments.
std::string DescribeShader(const OpenGLShader& shader);
// Reads that comment back, so that a module needs to store only the source.
OpenGLShader ParseShader(std::string source);

}  // namespace codegen::opengl
