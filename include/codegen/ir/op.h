#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace codegen {

// The element types that an operation accepts.
enum class OpDomain : uint8_t {
  kAny,
  kNumber,   // integers, index and floats
  kInteger,  // integers and index
  kFixed,    // integers, not index
  kBits,     // integers, index and bool
  kFloat,
  kBoolean,
};

// X(enumerator, name, operands, domain, error bound in ulp on every target).
// docs/ir.md gives the meanings.
#define CODEGEN_OPS(X)                      \
  X(kAdd, "add", 2, kNumber, 0.5)           \
  X(kSub, "sub", 2, kNumber, 0.5)           \
  X(kMul, "mul", 2, kNumber, 0.5)           \
  X(kDiv, "div", 2, kNumber, 3)             \
  X(kMod, "mod", 2, kNumber, 0.5)           \
  X(kTruncDiv, "trunc_div", 2, kInteger, 0) \
  X(kTruncMod, "trunc_mod", 2, kInteger, 0) \
  X(kFmod, "fmod", 2, kFloat, 0)            \
  X(kNeg, "neg", 1, kNumber, 0)             \
  X(kAbs, "abs", 1, kNumber, 0)             \
  X(kMin, "min", 2, kNumber, 0)             \
  X(kMax, "max", 2, kNumber, 0)             \
  X(kFmin, "fmin", 2, kFloat, 0)            \
  X(kFmax, "fmax", 2, kFloat, 0)            \
  X(kFma, "fma", 3, kFloat, 0.5)            \
  X(kMulHi, "mulhi", 2, kFixed, 0)          \
  X(kAnd, "and", 2, kBits, 0)               \
  X(kOr, "or", 2, kBits, 0)                 \
  X(kXor, "xor", 2, kBits, 0)               \
  X(kNot, "not", 1, kBits, 0)               \
  X(kShl, "shl", 2, kInteger, 0)            \
  X(kShr, "shr", 2, kInteger, 0)            \
  X(kPopcount, "popcount", 1, kFixed, 0)    \
  X(kClz, "clz", 1, kFixed, 0)              \
  X(kEq, "eq", 2, kAny, 0)                  \
  X(kNe, "ne", 2, kAny, 0)                  \
  X(kLt, "lt", 2, kNumber, 0)               \
  X(kLe, "le", 2, kNumber, 0)               \
  X(kGt, "gt", 2, kNumber, 0)               \
  X(kGe, "ge", 2, kNumber, 0)               \
  X(kSelect, "select", 3, kAny, 0)          \
  X(kAny, "any", 1, kBoolean, 0)            \
  X(kIsNan, "isnan", 1, kFloat, 0)          \
  X(kIsInf, "isinf", 1, kFloat, 0)          \
  X(kCopySign, "copysign", 2, kFloat, 0)    \
  X(kFloor, "floor", 1, kFloat, 0)          \
  X(kCeil, "ceil", 1, kFloat, 0)            \
  X(kTrunc, "trunc", 1, kFloat, 0)          \
  X(kRound, "round", 1, kFloat, 0)          \
  X(kSqrt, "sqrt", 1, kFloat, 3)            \
  X(kRsqrt, "rsqrt", 1, kFloat, 6)          \
  X(kExp, "exp", 1, kFloat, 3)              \
  X(kExp2, "exp2", 1, kFloat, 3)            \
  X(kExpm1, "expm1", 1, kFloat, 4)          \
  X(kLog, "log", 1, kFloat, 3)              \
  X(kLog2, "log2", 1, kFloat, 4)            \
  X(kLog1p, "log1p", 1, kFloat, 4)          \
  X(kPow, "pow", 2, kFloat, 16)             \
  X(kSin, "sin", 1, kFloat, 4)              \
  X(kCos, "cos", 1, kFloat, 4)              \
  X(kTan, "tan", 1, kFloat, 8)              \
  X(kAsin, "asin", 1, kFloat, 6)            \
  X(kAcos, "acos", 1, kFloat, 6)            \
  X(kAtan, "atan", 1, kFloat, 6)            \
  X(kAtan2, "atan2", 2, kFloat, 8)          \
  X(kSinh, "sinh", 1, kFloat, 8)            \
  X(kCosh, "cosh", 1, kFloat, 8)            \
  X(kTanh, "tanh", 1, kFloat, 6)            \
  X(kAsinh, "asinh", 1, kFloat, 8)          \
  X(kAcosh, "acosh", 1, kFloat, 8)          \
  X(kAtanh, "atanh", 1, kFloat, 8)          \
  X(kErf, "erf", 1, kFloat, 16)             \
  X(kErfc, "erfc", 1, kFloat, 16)

enum class Op : uint8_t {
#define CODEGEN_OP_ENUMERATOR(id, name, operands, domain, ulps) id,
  CODEGEN_OPS(CODEGEN_OP_ENUMERATOR)
#undef CODEGEN_OP_ENUMERATOR
};

struct OpInfo {
  Op op;
  std::string_view name;
  int operands;
  OpDomain domain;
  // Outside an exact region. Inside one, `/` and sqrt have 0.5.
  double max_ulps;
};

inline constexpr OpInfo kOps[] = {
#define CODEGEN_OP_INFO(id, name, operands, domain, ulps) \
  {Op::id, name, operands, OpDomain::domain, ulps},
    CODEGEN_OPS(CODEGEN_OP_INFO)
#undef CODEGEN_OP_INFO
};

constexpr const OpInfo& InfoOf(Op op) { return kOps[static_cast<int>(op)]; }
constexpr bool IsComparison(Op op) { return op >= Op::kEq && op <= Op::kGe; }
// Whether an exact region changes what the operation may do to floats.
constexpr bool HasFreedom(Op op) {
  return (op >= Op::kAdd && op <= Op::kDiv) || op == Op::kFma || op == Op::kSqrt;
}

constexpr std::optional<Op> OpFromName(std::string_view name) {
  for (const OpInfo& info : kOps) {
    if (info.name == name) return info.op;
  }
  return std::nullopt;
}

}  // namespace codegen
