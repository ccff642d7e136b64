// CodeGenGLSL: the shader and its interface.

#include <fmt/core.h>

#include <sstream>
#include <string_view>

#include "codegen/codegen/codegen_glsl.h"

namespace codegen {
namespace {

// Keywords and built-in functions of GLSL and GLSL ES that C does not reserve, and our own helpers.
constexpr std::string_view kReserved =
    "active all atomic_uint attribute barrier buffer cast centroid clamp coherent common cross "
    "degrees determinant discard distance dot equal external faceforward filter fixed flat fract "
    "frexp fwidth half highp in inout input interface invariant inverse inversesqrt layout ldexp "
    "length lowp mediump mix modf noinline noperspective normalize notEqual out outerProduct "
    "output packed partition patch precise precision radians readonly reflect refract resource "
    "roundEven row_major sample shared sign smooth smoothstep step subroutine superp transpose "
    "uaddCarry uint uniform usubBorrow varying writeonly "
    "gl_* GL_* vec2 vec3 vec4 bvec* dvec* fvec* hvec* ivec* uvec* mat2* mat3* mat4* dmat* "
    "sampler* isampler* usampler* texture* itexture* utexture* texelFetch* subpass* isubpass* "
    "usubpass* image1* image2* image3* imageA* imageB* imageC* imageL* imageS* iimage* uimage* "
    "atomicA* atomicC* atomicE* atomicM* atomicO* atomicX* bitCount bitfield* dFd* findLSB "
    "findMSB floatBitsTo* intBitsToFloat uintBitsToFloat greaterThan* lessThan* imulExtended "
    "umulExtended interpolateAt* matrixCompMult memoryBarrier* groupMemoryBarrier noise1 noise2 "
    "noise3 noise4 packD* packH* packS* packU* unpackD* unpackH* unpackS* unpackU* "
    "allInvocations* anyInvocation And Or Select Strict zero";

Dialect MakeDialect(std::vector<std::string> reserved) {
  std::istringstream words{std::string(kReserved)};
  for (std::string word; words >> word;) reserved.push_back(word);
  return {.reserved = std::move(reserved),
          .signed_wraps = true,
          .constructors = true,
          .vector_operators = true,
          .typed_functions = false,
          .f32_suffix = "",
          .let_qualifier = "",
          .helper_qualifier = "",
          .barrier = "groupMemoryBarrier(); barrier();"};
}

}  // namespace

std::set<std::string> GLSLBuiltins() {
  // Not mulhi, popcount or clz: Mesa and NVIDIA miscompile some uses of their functions.
  return {"abs.f32", "any", "ceil", "floor", "round", "trunc"};
}

CodeGenGLSL::CodeGenGLSL(Target target, int version, std::vector<std::string> reserved)
    : CodeGenC(std::move(target), MakeDialect(std::move(reserved))), version_(version) {}

std::string CodeGenGLSL::PrintPrologue() {
  if (version_ > 320) return fmt::format("#version {}\n", version_);
  return fmt::format("#version {} es\n{}precision highp float;\nprecision highp int;\n", version_,
                     version_ == 310 ? "#extension GL_EXT_gpu_shader5 : require\n" : "");
}

void CodeGenGLSL::OpenKernel(const Kernel& kernel) {
  if (kernel.signature.kind == KernelKind::kCompute) {
    std::string sizes;
    for (int i = 0; i < 3; ++i) {
      const int size = kernel.signature.group_size[i];
      if (i > 0 && size == 1) continue;
      sizes += fmt::format("{}local_size_{} = {}", i > 0 ? ", " : "", "xyz"[i], size);
    }
    Declare("local_size", fmt::format("layout({}) in;", sizes));
    DeclareStorageBlocks(kernel);
  }
  std::vector<Var> scalars;
  for (const Param& param : kernel.params) {
    if (param.scalar) scalars.push_back(param.scalar);
  }
  if (!scalars.empty()) DeclareScalars(scalars);
  Open("void main()");
}

void CodeGenGLSL::DeclareScalars(const std::vector<Var>& scalars) {
  for (const Var& scalar : scalars) {
    Declare(NameOf(scalar),
            fmt::format("uniform {} {};", PrintType(scalar.type()), NameOf(scalar)));
  }
}

Code CodeGenGLSL::BindThreadIndex(const Axis& axis) {
  return {kU32,
          fmt::format("{}.{}", IsGroup(axis.binding) ? "gl_WorkGroupID" : "gl_LocalInvocationID",
                      "xyz"[DimensionOf(axis.binding)])};
}

}  // namespace codegen
