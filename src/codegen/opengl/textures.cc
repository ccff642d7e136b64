// CodeGenOpenGL: loads as texel fetches, and stores as fragment outputs.

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string_view>

#include "codegen/codegen/codegen_opengl.h"
#include "codegen/glsl/accesses.h"
#include "ir/analysis.h"
#include "runtime/opengl/shader.h"

namespace codegen {
namespace {

using opengl::ArgumentKind;

constexpr std::string_view kTexelFetch = R"({0} TexelFetch({1} data, int texel) {{
  return texelFetch(data, ivec3(texel & {2}, (texel >> {3}) & {2}, texel >> {4}), 0);
}})";

constexpr std::string_view kElementFetch = R"({0} ElementFetch({1} data, int index) {{
  return TexelFetch(data, index >> 2)[index & 3];
}})";

// An image of bytes is an ordinary RGBA8 texture, which shaders see as floats from 0 to 1.
bool IsNormalized(const Buffer& buffer) {
  return buffer->storage == Storage::kImage && buffer->type == kU8;
}

DataType TexelType(const Buffer& buffer) {
  return (IsNormalized(buffer) ? kF32 : buffer->type).WithLanes(4);
}

std::string SamplerType(const Buffer& buffer) {
  const DataType type = TexelType(buffer);
  const std::string_view sign = type.is_signed() ? "i" : "u";
  return fmt::format("highp {}sampler2D{}", type.is_float() ? "" : sign,
                     buffer->storage == Storage::kImage ? "" : "Array");
}

ArgumentKind KindOf(const Buffer& buffer, bool is_output) {
  if (buffer->storage == Storage::kImage) {
    return is_output ? ArgumentKind::kOutputImage : ArgumentKind::kInputImage;
  }
  return is_output ? ArgumentKind::kOutputTexture : ArgumentKind::kInputTexture;
}

// Whether every invocation stores all four lanes.
bool AlwaysStores(const Stmt& stmt, const Buffer& buffer) {
  if (const auto* store = stmt.As<StoreNode>()) return store->buffer == buffer && !store->mask;
  if (const auto* loop = stmt.As<ForNode>()) {
    return IsGroup(loop->axis.binding) && AlwaysStores(loop->body, buffer);
  }
  if (const auto* branch = stmt.As<IfNode>()) {
    return AlwaysStores(branch->then_body, buffer) && AlwaysStores(branch->else_body, buffer);
  }
  const auto* block = stmt.As<BlockNode>();
  return block != nullptr &&
         std::ranges::any_of(block->stmts, [&](const Stmt& s) { return AlwaysStores(s, buffer); });
}

// The first index of a whole texel. Null if the last index is anything else.
Expr TexelStart(const std::vector<Expr>& indices) {
  const auto* ramp = indices.back().As<RampNode>();
  const bool is_texel = ramp != nullptr && ramp->type.lanes == 4 && AsInt(ramp->stride) == 1;
  return is_texel ? ramp->base : Expr();
}

// An image's row or column, which is the same in all lanes.
Expr Coordinate(const Expr& index) {
  const auto* broadcast = index.As<BroadcastNode>();
  if (broadcast == nullptr && index.type().is_vector()) {
    throw InternalError("a gather from an image reached CodeGenOpenGL");
  }
  return broadcast != nullptr ? broadcast->value : index;
}

}  // namespace

std::string CodeGenOpenGL::TextureName(const ParameterAccess& access, bool is_output,
                                       bool is_written) {
  const Buffer& buffer = access.buffer;
  const ArgumentKind kind = KindOf(buffer, is_output);
  const DataType type = Concrete(buffer->type);
  std::string name = NameOf(kernel().params[access.parameter]);
  bool is_taken = is_written && !is_output;
  for (const opengl::ShaderArgument& argument : shader_.arguments) {
    if (argument.parameter != access.parameter) continue;
    if (argument.kind == kind && argument.type == type) return argument.name;
    is_taken = true;
  }
  if (is_taken) name = NewName(is_written && !is_output ? name + "_before" : name);
  shader_.arguments.push_back({access.parameter, kind, name, type});
  if (is_output) {
    const bool is_precise = version() >= 310 && buffer->type.is_float();
    Declare(name, fmt::format("layout(location = {}) {}out {} {};", render_targets_++,
                              is_precise ? "precise " : "", PrintType(TexelType(buffer)), name));
  } else {
    Declare(name, fmt::format("uniform {} {};", SamplerType(buffer), name));
  }
  return name;
}

std::vector<std::string> CodeGenOpenGL::DeclareTextures(const Kernel& kernel) {
  std::vector<ParameterAccess> accesses;
  std::set<int> written;
  for (const ParameterAccess& access : FindParameterAccesses(kernel)) {
    const bool is_linear = access.buffer->storage == Storage::kLinear;
    const bool is_status = kernel.signature.params[access.parameter].kind == ParamKind::kStatus;
    if (is_fragment() ? is_linear && !is_status : !is_linear && access.writes) {
      throw InternalError(
          fmt::format("{} cannot access '{}'", kernel.signature.name, access.buffer->name));
    }
    if (is_linear) continue;
    accesses.push_back(access);
    if (access.writes) written.insert(access.parameter);
  }
  std::vector<ParameterAccess> partial;
  for (const ParameterAccess& access : accesses) {
    if (!access.writes || outputs_.contains(access.buffer)) continue;
    outputs_[access.buffer] = TextureName(access, /*is_output=*/true, /*is_written=*/true);
    if (!AlwaysStores(kernel.body, access.buffer)) partial.push_back(access);
  }
  std::erase_if(accesses, [](const ParameterAccess& access) { return access.writes; });
  accesses.insert(accesses.end(), partial.begin(), partial.end());
  for (const ParameterAccess& access : accesses) {
    samplers_[access.buffer] =
        TextureName(access, /*is_output=*/false, written.contains(access.parameter));
  }

  // A fragment writes its whole texel, so what it does not store it must copy through.
  std::vector<std::string> copies;
  for (const ParameterAccess& access : partial) {
    const Code before = is_over_image() ? FetchImage(access.buffer, "gl_FragCoord.xy")
                                        : FetchFolded(access.buffer, {kI32, "TexelIndex()"});
    copies.push_back(fmt::format("{} = {};", outputs_.at(access.buffer), before.text));
  }
  return copies;
}

Code CodeGenOpenGL::FetchFolded(const Buffer& buffer, const Code& texel) {
  const DataType type = TexelType(buffer);
  Declare("TexelFetch " + SamplerType(buffer),
          fmt::format(kTexelFetch, PrintType(type), SamplerType(buffer), opengl::kFoldSide - 1,
                      opengl::kFoldBits, 2 * opengl::kFoldBits));
  return {type, fmt::format("TexelFetch({}, {})", samplers_.at(buffer), texel.text)};
}

Code CodeGenOpenGL::FetchElement(const Buffer& buffer, const Code& index) {
  FetchFolded(buffer, index);
  Declare("ElementFetch " + SamplerType(buffer),
          fmt::format(kElementFetch, PrintType(buffer->type), SamplerType(buffer)));
  return {buffer->type, fmt::format("ElementFetch({}, {})", samplers_.at(buffer), index.text)};
}

Code CodeGenOpenGL::FetchImage(const Buffer& buffer, const std::string& position) {
  return {TexelType(buffer),
          fmt::format("texelFetch({}, ivec2({}), 0)", samplers_.at(buffer), position)};
}

Code CodeGenOpenGL::VisitExpr_(const LoadNode* node) {
  const Buffer& buffer = node->buffer;
  if (!samplers_.contains(buffer) || (node->mask && !node->type.is_vector())) {
    return CodeGenGLSL::VisitExpr_(node);
  }
  const Expr first = TexelStart(node->indices);
  if (node->mask || (node->type.is_vector() && !first)) {
    throw InternalError("a load of part of a texel reached CodeGenOpenGL");
  }
  if (buffer->storage == Storage::kTexture) {
    const OpNode* sum = AsOp(node->indices[0], Op::kAdd);
    const int64_t lane = sum != nullptr ? AsInt(sum->args[1]).value_or(-1) : -1;
    if (const Expr texel = lane >= 0 && lane < 4 ? ExactQuotient(sum->args[0], 4) : Expr()) {
      return PrintLane(FetchFolded(buffer, VisitExpr(texel)), static_cast<int>(lane));
    }
    return first ? FetchFolded(buffer, PrintQuotient(first, 4))
                 : FetchElement(buffer, VisitExpr(node->indices[0]));
  }
  const Code row = VisitExpr(Coordinate(node->indices[0]));
  const Code column = VisitExpr(Coordinate(node->indices[1]));
  Code value = FetchImage(buffer, column.text + ", " + row.text);
  if (!first) {
    value = {value.type.element(),
             fmt::format("{}[{}]", value.text, VisitExpr(node->indices[2]).text)};
  }
  if (!IsNormalized(buffer)) return value;
  return {node->type, fmt::format("{}({} * 255.0 + 0.5)", PrintType(node->type), value.text)};
}

void CodeGenOpenGL::VisitStmt_(const StoreNode* node) {
  if (outputs_.contains(node->buffer)) return StoreTexel(node);
  const Scope scope = node->buffer->scope;
  if (!is_fragment() || scope == Scope::kPrivate) return CodeGenGLSL::VisitStmt_(node);
  Line(fmt::format("{} = {};", fault_target_, VisitExpr(node->value).text));
}

// The position is the fragment's own: that is what makes the kernel a fragment kernel.
void CodeGenOpenGL::StoreTexel(const StoreNode* node) {
  if (!TexelStart(node->indices)) {
    throw InternalError("a store to part of a texel reached CodeGenOpenGL");
  }
  const Code output = {TexelType(node->buffer), outputs_.at(node->buffer)};
  Code value = VisitForPrecise(node->value);
  if (IsNormalized(node->buffer)) {
    value = Code::Binary(output.type, PrintCast(output.type, value), "/", {kF32, "255.0"});
  }
  if (node->mask) value = PrintOp(Op::kSelect, output.type, {VisitExpr(node->mask), value, output});
  Line(fmt::format("{} = {};", output.text, value.text));
}

}  // namespace codegen
