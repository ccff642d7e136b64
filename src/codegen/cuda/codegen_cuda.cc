#include "codegen/codegen/codegen_cuda.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "codegen/printer/restrict.h"

namespace codegen {
namespace {

// The hardware adds and multiplies 16-bit floats with its fused multiply-add.
constexpr std::string_view kHalfFloat = R"(struct {0} {{
  unsigned short bits;
  {0}() = default;
  __device__ explicit {0}(float x) {{ asm("cvt.rn.{0}.f32 %0, %1;" : "=h"(bits) : "f"(x)); }}
  __device__ operator float() const {{ float x; asm("{1}" : "=f"(x) : "h"(bits)); return x; }}
  static __device__ {0} fma(unsigned short a, unsigned short b, unsigned short c) {{
    {0} x;
    asm("fma.rn.{0} %0, %1, %2, %3;" : "=h"(x.bits) : "h"(a), "h"(b), "h"(c));
    return x;
  }}
  __device__ {0} operator+({0} b) const {{ return fma(bits, {2}, b.bits); }}
  __device__ {0} operator*({0} b) const {{ return fma(bits, b.bits, 0x8000); }}
  __device__ {0} operator-() const {{ {0} x; x.bits = bits ^ 0x8000; return x; }}
  __device__ {0} operator-({0} b) const {{ return *this + -b; }}
}};)";

constexpr std::string_view kBitcast = R"(template <typename To, typename From>
static __device__ To cg_bitcast(From from) {
  To to;
  memcpy(&to, &from, sizeof(to));
  return to;
})";

constexpr std::string_view kDivide = R"(static __device__ float cg_divide(float a, float b) {
  asm("div.full.f32 %0, %0, %1;" : "+f"(a) : "f"(b));  // Within 2 ulp.
  return a;
})";

constexpr std::string_view kAtomicAddFloat =
    R"(static __device__ void cg_atomic_add(float* at, float value) {
  // atomicAdd flushes denormals, which shows only beside a tiny value.
  if (fabsf(value) >= 0x1p-100f) return (void)atomicAdd(at, value);
  for (int seen = 0, expected = 1; seen != expected;) {
    expected = seen;
    seen = atomicCAS((int*)at, expected, __float_as_int(__int_as_float(expected) + value));
  }
})";

Dialect CudaDialect() {
  return {.reserved = {"threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize", "f16", "bf16",
                       "atomic*", "assert", "cuda*"},
          .helper_qualifier = "static __device__ ",
          .barrier = "__syncthreads();"};
}

}  // namespace

CodeGenCUDA::CodeGenCUDA(Target target) : CodeGenC(std::move(target), CudaDialect()) {}

std::string CodeGenCUDA::PrintPrologue() { return "// Compile with -fmad=false.\n"; }

void CodeGenCUDA::OpenKernel(const Kernel& kernel) {
  std::vector<std::string> params;
  for (size_t i = 0; i < kernel.params.size(); ++i) {
    const KernelParam& param = kernel.signature.params[i];
    const char* pointer = MayBeRestrict(kernel, param) ? "* __restrict__" : "*";
    params.push_back(fmt::format("\n    {}{}{} {}", param.access == Access::kIn ? "const " : "",
                                 PrintType(param.type), kernel.params[i].buffer ? pointer : "",
                                 NameOf(kernel.params[i])));
  }
  const auto [x, y, z] = kernel.signature.group_size;
  Open(fmt::format(R"(extern "C" __global__ __launch_bounds__({}) void {}({}))", x * y * z,
                   kernel.signature.name, fmt::join(params, ",")));
}

Code CodeGenCUDA::BindThreadIndex(const Axis& axis) {
  if (axis.binding == Binding::kSubgroup)
    return {kU32, "threadIdx.x % 32", Precedence::kMultiplicative};
  return {kU32, fmt::format("{}Idx.{}", IsGroup(axis.binding) ? "block" : "thread",
                            "xyz"[DimensionOf(axis.binding)])};
}

Code CodeGenCUDA::PrintLaneExchange(Code value, int distance) {
  return {value.type, fmt::format("__shfl_xor_sync(0xffffffff, {}, {})", value.text, distance)};
}

std::string CodeGenCUDA::PrintType(DataType type) {
  type = Concrete(type);
  std::string name = type.ToString();
  if (type.is_vector()) {
    Declare(name,
            fmt::format("struct __align__({}) {} {{ {} lane[{}]; }};", std::min(type.bytes(), 16),
                        name, PrintType(type.element()), type.lanes));
  } else if (type == kF16) {
    Declare(name, fmt::format(kHalfFloat, name, "cvt.f32.f16 %0, %1;", "0x3c00"));
  } else if (type == kBF16) {
    Declare(name, fmt::format(kHalfFloat, name, "mov.b32 %0, {0, %1};", "0x3f80"));
    features_.insert("bf16");
  } else if (type.is_integer()) {
    constexpr std::string_view kWidths[] = {"char", "short", "int", "long long"};
    const char* sign = type.is_unsigned() ? "unsigned " : type == kI8 ? "signed " : "";
    name = fmt::format("{}{}", sign, kWidths[std::countr_zero(type.bits) - 3]);
  } else {
    name = CodeGenC::PrintType(type);
  }
  return name;
}

Code CodeGenCUDA::PrintBitcast(DataType type, Code value) {
  if (type.is_integer() && value.type.is_integer()) return PrintCast(type, std::move(value));
  Declare("cg_bitcast", kBitcast);
  return Code::Call(type, fmt::format("cg_bitcast<{}, {}>", PrintType(type), PrintType(value.type)),
                    {value});
}

std::string CodeGenCUDA::FunctionName(Op op, DataType type) {
  if (op == Op::kRsqrt) return type == kF32 ? "rsqrtf" : "rsqrt";
  if (op != Op::kMulHi) return CodeGenC::FunctionName(op, type);
  return fmt::format("__{}mul{}hi", type.is_unsigned() ? "u" : "", type.bits == 64 ? "64" : "");
}

Code CodeGenCUDA::VisitExpr_(const OpNode* node) {
  if (node->op != Op::kDiv || node->type != kF32 || node->exact) return CodeGenC::VisitExpr_(node);
  Declare("cg_divide", kDivide);
  return Code::Call(kF32, "cg_divide", {VisitExpr(node->args[0]), VisitExpr(node->args[1])});
}

Code CodeGenCUDA::PrintVector(DataType type, const std::vector<Code>& lanes) {
  std::vector<std::string_view> texts;
  for (const Code& lane : lanes) texts.emplace_back(lane.text);
  return {type, fmt::format("{}{{{{{}}}}}", PrintType(type), fmt::join(texts, ", "))};
}

void CodeGenCUDA::DeclareArray(const Buffer& buffer, int64_t elements) {
  Line(fmt::format("{}__align__(16) {} {}[{}];",
                   buffer->scope == Scope::kShared ? "__shared__ " : "", PrintType(buffer->type),
                   NameOf(buffer), elements));
}

// The Target has no unaligned access, so each of these two is one instruction.
Code CodeGenCUDA::PrintVectorLoad(const Buffer& buffer, const Expr& first, DataType type) {
  const std::string element = GetBufferRef(buffer, PrintIndex(first)).text;
  return {type, fmt::format("*(const {}*)&{}", PrintType(type), element), Precedence::kUnary};
}

void CodeGenCUDA::PrintVectorStore(const Buffer& buffer, const Expr& first, Code value) {
  const std::string element = GetBufferRef(buffer, PrintIndex(first)).text;
  Line(fmt::format("*({}*)&{} = {};", PrintType(value.type), element, value.text));
}

Code CodeGenCUDA::PrintAtomic(AtomicOp op, const Buffer& /*buffer*/, const Code& element,
                              std::vector<Code> operands) {
  constexpr std::string_view kNames[] = {"atomicAdd", "atomicAnd", "atomicOr", "atomicCAS"};
  operands.insert(operands.begin(), Code::Unary(element.type, "&", element));
  if (element.type != kF32) return Code::Call(element.type, kNames[static_cast<int>(op)], operands);
  Declare("cg_atomic_add", kAtomicAddFloat);
  return Code::Call(kF32, "cg_atomic_add", operands);
}

}  // namespace codegen
