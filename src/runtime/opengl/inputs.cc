#include "runtime/opengl/inputs.h"

#include "runtime/opengl/memory.h"
#include "support/check.h"

namespace codegen::opengl {

TextureShape ShapeOf(const ShaderArgument& use, const KernelArgument& argument,
                     const Context& context) {
  const Capabilities& limits = context.capabilities();
  if (use.kind == ArgumentKind::kInputTexture || use.kind == ArgumentKind::kOutputTexture) {
    return TextureShape::Folded(FormatOf(use.type, Storage::kTexture),
                                GLMemory::From(*argument.memory, context).capacity(), limits);
  }
  const TexelFormat& format = FormatOf(use.type, Storage::kImage);
  // GL has no empty texture, and a kernel reads nothing of an empty image.
  if (argument.elements == 0) return TextureShape::Image(format, 1, 1, limits);
  CODEGEN_CHECK(argument.image_width > 0);
  return TextureShape::Image(format, argument.image_width,
                             argument.elements / 4 / argument.image_width, limits);
}

TextureInputs::TextureInputs(Context& context, const ShaderProgram& program,
                             const OpenGLShader& shader)
    : context_(context) {
  program.Use();
  for (const ShaderArgument& use : shader.arguments) {
    if (use.kind != ArgumentKind::kInputTexture && use.kind != ArgumentKind::kInputImage) continue;
    context.gl().Uniform1i(program.Location(use.name), static_cast<GLint>(uses_.size()));
    uses_.push_back(use);
  }
  if (!uses_.empty()) sampler_ = MakeFetchSampler(context);
}

Textures TextureInputs::Find(std::span<const KernelArgument> arguments) const {
  Textures textures;
  for (const ShaderArgument& use : uses_) {
    const KernelArgument& argument = arguments[use.parameter];
    textures.push_back(
        GLMemory::From(*argument.memory, context_).TextureToRead(ShapeOf(use, argument, context_)));
  }
  return textures;
}

void TextureInputs::Bind(const Textures& textures) const {
  for (int unit = 0; unit < std::ssize(textures); ++unit) {
    textures[unit]->Bind(unit);
    context_.gl().BindSampler(unit, sampler_.name());
  }
}

}  // namespace codegen::opengl
