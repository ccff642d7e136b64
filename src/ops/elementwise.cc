#include "codegen/ops/elementwise.h"

#include <fmt/core.h>

#include "codegen/ir/make.h"
#include "ops/operand.h"
#include "ops/pixels.h"
#include "ops/placement.h"

namespace codegen::ops {
namespace {

using Role = Operand::Role;

std::vector<Extent> PictureShape() { return {"batch", "channels", "height", "width"}; }

}  // namespace

struct Elementwise::Impl {
  std::string name;
  std::vector<Operand> operands = {};
};

Elementwise::Elementwise(std::string name) : impl_(std::make_unique<Impl>(Impl{std::move(name)})) {}
Elementwise::Elementwise(Elementwise&&) noexcept = default;
Elementwise& Elementwise::operator=(Elementwise&&) noexcept = default;
Elementwise::~Elementwise() = default;

Expr Elementwise::Input(std::string name, DataType type, std::vector<Extent> shape, Format format) {
  CheckRank(format, shape.size());
  const Var value = MakeVar(name + "_value", type);
  impl_->operands.push_back({Role::kInput, std::move(name), type, value, std::move(shape), format});
  return type.is_float() && type.bits == 16 ? MakeCast(kF32, value) : Expr(value);
}

Expr Elementwise::SurfaceInput(std::string name, std::vector<Extent> shape,
                               const SurfaceOptions& options) {
  CheckOptions(options);
  const Var value = MakeVar(name + "_value", kF32);
  impl_->operands.push_back(
      {Role::kInput, std::move(name), kU8, value, std::move(shape), Format::kNCHW, options});
  return value;
}

Expr Elementwise::Parameter(std::string name, DataType type) {
  const Var value = MakeVar(name, type);
  impl_->operands.push_back({Role::kNumber, std::move(name), type, value});
  return value;
}

void Elementwise::Output(std::string name, DataType type, Expr value, Format format) {
  if (!value) throw Error(fmt::format("the output '{}' has no value", name));
  impl_->operands.push_back({Role::kOutput, std::move(name), type, std::move(value), {}, format});
}

void Elementwise::SurfaceOutput(std::string name, Expr value, const SurfaceOptions& options) {
  CheckOptions(options);
  Output(std::move(name), kU8, std::move(value));
  impl_->operands.back().surface = options;
}

LoweredFunc Elementwise::Finish() const {
  return GenerateElementwise(impl_->name, impl_->operands);
}

LoweredFunc ConvertLayout(DataType type, Format from, Format to) {
  // The value is never widened, so that every bit of it arrives.
  const Var value = MakeVar("value", type);
  return GenerateElementwise("convert_layout",
                             {{Role::kInput, "x", type, value, PictureShape(), from},
                              {Role::kOutput, "y", type, value, {}, to}});
}

LoweredFunc FromSurface(DataType type, Format format, const SurfaceOptions& options) {
  Elementwise f("from_surface");
  f.Output("y", type, f.SurfaceInput("surface", PictureShape(), options), format);
  return f.Finish();
}

LoweredFunc ToSurface(DataType type, Format format, const SurfaceOptions& options) {
  Elementwise f("to_surface");
  f.SurfaceOutput("surface", f.Input("x", type, PictureShape(), format), options);
  return f.Finish();
}

}  // namespace codegen::ops
