#include "runtime/opengl/fragment_kernel.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/opengl/inputs.h"
#include "support/check.h"

namespace codegen::opengl {
namespace {

// One output for the length of a launch. A texture cannot be read while it is drawn to, so if the
// kernel reads this one, the drawing goes to a spare.
class RenderTarget {
 public:
  // The launch covers the first `texels`; for an image, rows of `width`.
  RenderTarget(GLMemory& memory, const TextureShape& shape, int64_t width, int64_t texels,
               const Textures& inputs)
      : memory_(memory) {
    const bool is_prefix = shape.layers > 0 || width == shape.width;
    const size_t replaced_bytes = is_prefix ? texels * shape.format->bytes() : 0;
    texture_ = memory.TextureToWrite(shape, replaced_bytes);
    if (std::ranges::find(inputs, texture_) == inputs.end()) return;

    spare_ = memory.Spare();
    const int64_t rows = shape.RowsHolding(shape.texels);
    drawn_rows_ = is_prefix ? shape.RowsHolding(texels) : rows;
    // The cheaper of: carry the other rows over and swap, or copy the drawn rows back.
    swaps_ = texture_->is_owned() && 2 * drawn_rows_ >= rows;
    if (replaced_bytes >= memory.used_bytes()) return;
    const int64_t replaced_rows = is_prefix ? texels / shape.width : 0;
    spare_->CopyRows(*texture_, replaced_rows, swaps_ ? rows : drawn_rows_);
  }

  const Texture& texture() const { return spare_ ? *spare_ : *texture_; }

  void Commit() const {
    if (swaps_) {
      memory_.SwapWithSpare();
    } else if (spare_) {
      texture_->CopyRows(*spare_, 0, drawn_rows_);
    }
  }

 private:
  GLMemory& memory_;
  std::shared_ptr<Texture> texture_;
  std::shared_ptr<Texture> spare_;
  int64_t drawn_rows_ = 0;
  bool swaps_ = false;
};

// The part of a launch that lies in one layer: rows of `width`, of which the last may be short.
struct Draw {
  int layer;
  int width;
  int64_t texels;

  int height() const { return static_cast<int>((texels + width - 1) / width); }
};

class FragmentKernel : public DeviceKernel {
 public:
  FragmentKernel(std::shared_ptr<Rasterizer> rasterizer, const KernelSignature& signature,
                 const OpenGLShader& shader)
      : rasterizer_(std::move(rasterizer)),
        context_(rasterizer_->context()),
        activity_("running " + signature.name),
        program_(rasterizer_->Link(shader.source)),
        uniforms_(program_, shader),
        inputs_(context_, program_, shader),
        layer_location_(program_.Location(kLayerUniform)),
        extent_location_(program_.Location(kExtentUniform)),
        is_over_image_(shader.extent.size() == 2) {
    for (const ShaderArgument& argument : shader.arguments) {
      const ArgumentKind kind = argument.kind;
      if (kind == ArgumentKind::kOutputTexture || kind == ArgumentKind::kOutputImage) {
        outputs_.push_back(argument);
      } else if (kind == ArgumentKind::kFaultTarget) {
        status_parameter_ = argument.parameter;
      }
    }
  }

  void Launch(const std::array<int64_t, 3>& groups,
              std::span<const KernelArgument> arguments) override {
    context_.Run(activity_, [&] { Render(groups[0], groups[1], arguments); },
                 {.texture_units = inputs_.units()});
  }

 private:
  void Render(int64_t width, int64_t height, std::span<const KernelArgument> arguments) {
    const Textures inputs = inputs_.Find(arguments);
    std::vector<RenderTarget> targets;
    for (const ShaderArgument& output : outputs_) {
      const KernelArgument& argument = arguments[output.parameter];
      const TextureShape shape = ShapeOf(output, argument, context_);
      // GL would clip every output to the smallest.
      CODEGEN_CHECK(is_over_image_ ? width <= shape.width && height <= shape.height
                                   : width <= shape.texels);
      targets.emplace_back(MemoryOf(argument), shape, width, width * height, inputs);
    }
    for (const Draw& draw : Draws(width, height)) {
      program_.Use();
      uniforms_.Set(context_.gl(), arguments);
      SetExtent(draw, width, height);
      Rasterize(draw, inputs, targets);
      if (status_parameter_) {
        rasterizer_->CollectFaults(draw.width, draw.texels,
                                   MemoryOf(arguments[*status_parameter_]));
      }
    }
    for (const RenderTarget& target : targets) target.Commit();
  }

  GLMemory& MemoryOf(const KernelArgument& argument) const {
    return GLMemory::From(*argument.memory, context_);
  }

  std::vector<Draw> Draws(int64_t width, int64_t height) const {
    if (is_over_image_) return {{0, static_cast<int>(width), width * height}};
    std::vector<Draw> draws;
    for (int64_t first = 0; first < width; first += kLayerTexels) {
      const int64_t texels = std::min(width - first, kLayerTexels);
      draws.push_back({static_cast<int>(draws.size()),
                       static_cast<int>(std::min<int64_t>(texels, kFoldSide)), texels});
    }
    return draws;
  }

  void SetExtent(const Draw& draw, int64_t width, int64_t height) const {
    const Api& gl = context_.gl();
    if (is_over_image_) {
      gl.Uniform2i(extent_location_, static_cast<GLint>(width), static_cast<GLint>(height));
    } else {
      gl.Uniform1i(layer_location_, draw.layer);
      gl.Uniform1i(extent_location_, static_cast<GLint>(width));
    }
  }

  void Rasterize(const Draw& draw, const Textures& inputs,
                 const std::vector<RenderTarget>& targets) const {
    const Api& gl = context_.gl();
    const Framebuffer framebuffer(context_);
    int count = 0;
    for (const RenderTarget& target : targets) target.texture().Attach(count++, draw.layer);
    if (status_parameter_) rasterizer_->FaultTarget(draw.width, draw.height()).Attach(count++, 0);
    if (count == 0) return;
    std::vector<GLenum> attachments(count);
    std::iota(attachments.begin(), attachments.end(), GL_COLOR_ATTACHMENT0);
    gl.DrawBuffers(count, attachments.data());
    framebuffer.CheckComplete();
    inputs_.Bind(inputs);
    gl.Viewport(0, 0, draw.width, draw.height());
    gl.DrawArrays(GL_TRIANGLES, 0, 3);
  }

  std::shared_ptr<Rasterizer> rasterizer_;
  Context& context_;
  std::string activity_;
  ShaderProgram program_;
  ScalarUniforms uniforms_;
  TextureInputs inputs_;
  GLint layer_location_;
  GLint extent_location_;
  bool is_over_image_;
  std::vector<ShaderArgument> outputs_;
  std::optional<int> status_parameter_;
};

}  // namespace

std::unique_ptr<DeviceKernel> MakeFragmentKernel(std::shared_ptr<Rasterizer> rasterizer,
                                                 const KernelSignature& signature,
                                                 const OpenGLShader& shader) {
  return std::make_unique<FragmentKernel>(std::move(rasterizer), signature, shader);
}

}  // namespace codegen::opengl
