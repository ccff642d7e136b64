#pragma once

#include <GLES3/gl32.h>

#include <functional>

namespace codegen::opengl {

// clang-format off
#define CODEGEN_GLES_30_FUNCTIONS(X)                                                              \
  X(ActiveTexture) X(AttachShader) X(BindBuffer) X(BindFramebuffer) X(BindSampler) X(BindTexture) \
  X(BindVertexArray) X(BufferData) X(BufferSubData) X(CheckFramebufferStatus) X(ColorMask)        \
  X(CompileShader) X(CopyBufferSubData) X(CopyTexSubImage2D) X(CopyTexSubImage3D)                 \
  X(CreateProgram) X(CreateShader) X(DeleteBuffers) X(DeleteFramebuffers) X(DeleteProgram)        \
  X(DeleteSamplers) X(DeleteShader) X(DeleteTextures) X(DeleteVertexArrays) X(Disable)            \
  X(DrawArrays) X(DrawBuffers) X(Enable) X(Finish) X(FramebufferTexture2D)                        \
  X(FramebufferTextureLayer) X(GenBuffers) X(GenFramebuffers) X(GenSamplers) X(GenTextures)       \
  X(GenVertexArrays) X(GetBooleanv) X(GetError) X(GetFramebufferAttachmentParameteriv)            \
  X(GetInteger64i_v) X(GetInteger64v) X(GetIntegeri_v) X(GetIntegerv) X(GetProgramInfoLog)        \
  X(GetProgramiv) X(GetShaderInfoLog) X(GetShaderSource) X(GetShaderiv) X(GetString)              \
  X(GetStringi) X(GetTexParameteriv) X(GetUniformLocation) X(IsEnabled) X(IsShader) X(IsTexture)  \
  X(LinkProgram) X(MapBufferRange) X(PauseTransformFeedback) X(PixelStorei) X(ReadPixels)         \
  X(ResumeTransformFeedback) X(SamplerParameteri) X(ShaderSource) X(TexParameteri)                \
  X(TexStorage2D) X(TexStorage3D) X(TexSubImage2D) X(TexSubImage3D) X(Uniform1f) X(Uniform1i)     \
  X(Uniform1ui) X(Uniform2i) X(UnmapBuffer) X(UseProgram) X(Viewport) X(BindBufferBase)           \
  X(BindBufferRange)

// Callable only where Capabilities says so.
#define CODEGEN_GLES_LATER_FUNCTIONS(X)                                                           \
  X(DispatchCompute) X(GetTexLevelParameteriv) X(MemoryBarrier) X(ColorMaski)    \
  X(Disablei) X(Enablei) X(IsEnabledi)
// clang-format on

// The entry points of OpenGL ES, without their prefix.
struct Api {
  // Throws Error if `lookup` lacks a function of ES 3.0.
  explicit Api(const std::function<void*(const char*)>& lookup);

  GLint Integer(GLenum name) const;

#define CODEGEN_DECLARE(name) decltype(&gl##name) name = nullptr;
  CODEGEN_GLES_30_FUNCTIONS(CODEGEN_DECLARE)
  CODEGEN_GLES_LATER_FUNCTIONS(CODEGEN_DECLARE)
#undef CODEGEN_DECLARE
};

}  // namespace codegen::opengl
