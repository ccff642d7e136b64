#include "codegen/codegen/codegen_opengl.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/glsl/accesses.h"
#include "codegen/ir/text.h"
#include "ir/analysis.h"
#include "runtime/opengl/shader.h"

namespace codegen {
namespace {

using opengl::ArgumentKind;

// The ends of the kernel's group loops. A fragment kernel has one, or two if it is over an image.
std::vector<std::string> ExtentOf(const Kernel& kernel) {
  const bool draws_image = kernel.signature.kind == KernelKind::kFragment &&
                           std::ranges::any_of(FindParameterAccesses(kernel), [](const auto& use) {
                             return use.writes && use.buffer->storage == Storage::kImage;
                           });
  std::vector<std::string> extent(draws_image ? 2 : 1, "1");
  ForEachStmt(kernel.body, [&](const Stmt& stmt) {
    const auto* loop = stmt.As<ForNode>();
    if (loop == nullptr || !IsGroup(loop->axis.binding)) return;
    const size_t dimension = DimensionOf(loop->axis.binding);
    extent.resize(std::max(extent.size(), dimension + 1), "1");
    extent[dimension] = Print(loop->axis.end);
    // It goes into a one-line comment, and compilers differ in which characters one may hold.
    for (char& c : extent[dimension]) c = c < ' ' || c > '~' || c == '\\' ? ' ' : c;
  });
  return extent;
}

// Narrow integers exist only in textures. A shader holds them in 32 bits.
DataType Widened(DataType type) {
  return type.is_integer() && type.bits < 32 ? DataType{type.code, 32, type.lanes} : type;
}

}  // namespace

CodeGenOpenGL::CodeGenOpenGL(Target target, int version)
    : CodeGenGLSL(std::move(target), version,
                  {opengl::kLayerUniform, opengl::kExtentUniform, "TexelFetch", "TexelIndex",
                   "ElementFetch"}) {}

void CodeGenOpenGL::AddFunction(const Kernel& kernel) {
  CodeGenGLSL::AddFunction(kernel);
  shader_.source = CodeGenGLSL::Finish();
  shaders_.push_back(std::move(shader_));
}

std::vector<OpenGLShader> CodeGenOpenGL::Finish() { return std::exchange(shaders_, {}); }

void CodeGenOpenGL::InitFuncState(const Kernel& kernel) {
  shader_ = {};
  shader_.extent = ExtentOf(kernel);
  samplers_.clear();
  outputs_.clear();
  render_targets_ = 0;
  fault_target_.clear();
}

std::string CodeGenOpenGL::PrintPrologue() {
  // Nothing may come before the line of the version.
  std::string prologue = CodeGenGLSL::PrintPrologue();
  return prologue.insert(
      prologue.find('\n') + 1,
      fmt::format("// {} shader {}\n{}\n", is_fragment() ? "fragment" : "compute",
                  kernel().signature.name, opengl::DescribeShader(shader_)));
}

void CodeGenOpenGL::OpenKernel(const Kernel& kernel) {
  std::vector<std::string> first_statements = DeclareTextures(kernel);
  for (int i = 0; i < std::ssize(kernel.params); ++i) {
    const Param& param = kernel.params[i];
    if (param.scalar) {
      shader_.arguments.push_back(
          {i, ArgumentKind::kUniform, NameOf(param), Concrete(param.scalar.type())});
    } else if (!is_fragment() && param.buffer->storage == Storage::kLinear) {
      shader_.arguments.push_back(
          {i, ArgumentKind::kStorageBuffer, NameOf(param), Concrete(param.buffer->type)});
    }
  }
  if (is_fragment()) {
    if (std::string clear = DeclareFaultTarget(kernel); !clear.empty()) {
      first_statements.push_back(std::move(clear));
    }
    first_statements.insert(first_statements.begin(), DiscardOutside());
  }
  CodeGenGLSL::OpenKernel(kernel);
  for (const std::string& statement : first_statements) Line(statement);
}

std::string CodeGenOpenGL::DeclareFaultTarget(const Kernel& kernel) {
  const auto& params = kernel.signature.params;
  const auto status = std::ranges::find(params, ParamKind::kStatus, &KernelParam::kind);
  if (status == params.end()) return "";
  const auto parameter = static_cast<int>(status - params.begin());
  fault_target_ = NameOf(kernel.params[parameter]);
  Declare(fault_target_,
          fmt::format("layout(location = {}) out uint {};", render_targets_++, fault_target_));
  shader_.arguments.push_back({parameter, ArgumentKind::kFaultTarget, fault_target_, kU32});
  return fault_target_ + " = 0u;";
}

// Over an image the viewport is exact, but drivers also shade the neighbours of its edge, and on
// llvmpipe their loops draw on the same budget of trips.
std::string CodeGenOpenGL::DiscardOutside() {
  const std::string_view extent = opengl::kExtentUniform;
  if (is_over_image()) {
    Declare("extent", fmt::format("uniform ivec2 {};", extent));
    return fmt::format("if (any(greaterThanEqual(ivec2(gl_FragCoord.xy), {}))) discard;", extent);
  }
  Declare("extent", fmt::format("uniform int {}, {};", opengl::kLayerUniform, extent));
  Declare("TexelIndex",
          fmt::format("int TexelIndex() {{\n"
                      "  return ({0} * {1} + int(gl_FragCoord.y)) * {1} + int(gl_FragCoord.x);\n}}",
                      opengl::kLayerUniform, opengl::kFoldSide));
  return fmt::format("if (TexelIndex() >= {}) discard;", extent);
}

Code CodeGenOpenGL::BindThreadIndex(const Axis& axis) {
  if (!is_fragment()) return CodeGenGLSL::BindThreadIndex(axis);
  if (!IsGroup(axis.binding)) throw InternalError("a fragment kernel has a loop over threads");
  if (!is_over_image()) return {kI32, "TexelIndex()"};
  return {kI32, fmt::format("int(gl_FragCoord.{})", "xy"[DimensionOf(axis.binding)])};
}

std::string CodeGenOpenGL::PrintType(DataType type) {
  return CodeGenGLSL::PrintType(Widened(type));
}

Code CodeGenOpenGL::PrintCast(DataType type, Code value) {
  const DataType wide = Widened(type);
  Code code = Widened(value.type) == wide ? value : CodeGenGLSL::PrintCast(wide, value);
  code.type = type;
  if (type == wide) return code;
  // A render target would saturate.
  if (type.is_unsigned())
    return Code::Binary(type, code, "&", PrintInt(kU32, (1 << type.bits) - 1));
  const Code shift = PrintInt(kI32, 32 - type.bits);
  return Code::Binary(type, Code::Binary(type, code, "<<", shift), ">>", shift);
}

}  // namespace codegen
