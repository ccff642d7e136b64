#pragma once

// What the host does to call a compiled function, as plain data. docs/runtime.md describes it.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/runtime/device.h"
#include "codegen/runtime/module.h"

namespace codegen {

// X(enumerator, name, operands). From "add" on, the names and meanings are those of the IR.
#define CODEGEN_PLAN_OPS(X)    \
  X(kConstant, "constant", 0)  \
  X(kSlot, "slot", 0)          \
  X(kCast, "cast", 1)          \
  X(kBitcast, "bitcast", 1)    \
  X(kIf, "if", 3)              \
  X(kAdd, "add", 2)            \
  X(kSub, "sub", 2)            \
  X(kMul, "mul", 2)            \
  X(kDiv, "div", 2)            \
  X(kMod, "mod", 2)            \
  X(kTruncDiv, "trunc_div", 2) \
  X(kTruncMod, "trunc_mod", 2) \
  X(kFmod, "fmod", 2)          \
  X(kNeg, "neg", 1)            \
  X(kAbs, "abs", 1)            \
  X(kMin, "min", 2)            \
  X(kMax, "max", 2)            \
  X(kFmin, "fmin", 2)          \
  X(kFmax, "fmax", 2)          \
  X(kMulHi, "mulhi", 2)        \
  X(kAnd, "and", 2)            \
  X(kOr, "or", 2)              \
  X(kXor, "xor", 2)            \
  X(kNot, "not", 1)            \
  X(kShl, "shl", 2)            \
  X(kShr, "shr", 2)            \
  X(kPopcount, "popcount", 1)  \
  X(kClz, "clz", 1)            \
  X(kEq, "eq", 2)              \
  X(kNe, "ne", 2)              \
  X(kLt, "lt", 2)              \
  X(kLe, "le", 2)              \
  X(kGt, "gt", 2)              \
  X(kGe, "ge", 2)              \
  X(kSelect, "select", 3)      \
  X(kIsNan, "isnan", 1)        \
  X(kIsInf, "isinf", 1)        \
  X(kCopySign, "copysign", 2)  \
  X(kFloor, "floor", 1)        \
  X(kCeil, "ceil", 1)          \
  X(kTrunc, "trunc", 1)        \
  X(kRound, "round", 1)        \
  X(kSqrt, "sqrt", 1)

enum class PlanOp : uint8_t {
#define CODEGEN_PLAN_ENUMERATOR(id, name, operands) id,
  CODEGEN_PLAN_OPS(CODEGEN_PLAN_ENUMERATOR)
#undef CODEGEN_PLAN_ENUMERATOR
};

struct PlanOpInfo {
  PlanOp op;
  std::string_view name;
  int operands;
};

inline constexpr PlanOpInfo kPlanOps[] = {
#define CODEGEN_PLAN_INFO(id, name, operands) {PlanOp::id, name, operands},
    CODEGEN_PLAN_OPS(CODEGEN_PLAN_INFO)
#undef CODEGEN_PLAN_INFO
};

constexpr const PlanOpInfo& InfoOf(PlanOp op) { return kPlanOps[static_cast<int>(op)]; }

constexpr std::optional<PlanOp> PlanOpFromName(std::string_view name) {
  for (const PlanOpInfo& info : kPlanOps) {
    if (info.name == name) return info.op;
  }
  return std::nullopt;
}

// A position in FunctionPlan::exprs.
using ExprId = int32_t;
inline constexpr ExprId kNoExpr = -1;

// These keep the runner's recursion within the stack.
inline constexpr int kMaxPlanExprDepth = 8192;
inline constexpr int kMaxStepNesting = 1024;

// A value is 64 bits: a float's bit pattern, or an integer extended by its type's signedness.
struct PlanExpr {
  PlanOp op = PlanOp::kConstant;
  DataType type;
  // Each comes before this expression.
  std::array<ExprId, 3> operands = {kNoExpr, kNoExpr, kNoExpr};
  // A constant's bits, or a slot's number.
  uint64_t value = 0;
};

struct CallArgument {
  // kBuffer: a parameter's position, or the number of parameters plus a workspace buffer's.
  int32_t buffer = -1;
  // kScalar: the value. kBuffer and kScratch: the elements that the kernel sees.
  ExprId value = kNoExpr;
  ExprId image_width = kNoExpr;
};

struct KernelCall {
  KernelSignature signature;
  // The launch is skipped unless all are positive.
  std::array<ExprId, 3> groups = {kNoExpr, kNoExpr, kNoExpr};
  int64_t max_groups = INT64_MAX;
  int64_t max_image_side = 0;
  // One for each of signature.params.
  std::vector<CallArgument> arguments;
};

enum class StepKind : uint8_t {
  kLet,     // Slot `index` becomes `value`.
  kIf,      // Runs `body` if `value` holds, else `otherwise`.
  kFor,     // Runs `body` with slot `index` from `value` up to `end`.
  kFault,   // Fails with ModulePlan::fault_messages[index].
  kLaunch,  // Launches VariantPlan::calls[index].
};

struct PlanStep {
  StepKind kind = StepKind::kLet;
  int32_t index = 0;
  ExprId value = kNoExpr;
  ExprId end = kNoExpr;
  std::vector<PlanStep> body = {};
  std::vector<PlanStep> otherwise = {};
};

struct VariantPlan {
  // An overflow in it counts as false.
  ExprId condition = kNoExpr;
  // The entry of ModulePlan::code that holds the kernels.
  int32_t code = 0;
  // The names of the workspace buffers. Each is as large as the most that a launch sees of it.
  std::vector<std::string> workspace;
  std::vector<KernelCall> calls;
  std::vector<PlanStep> steps;
};

struct ParamPlan {
  // One that is a bare symbol binds it.
  std::vector<ExprId> extents;
  // Empty for a dense buffer.
  std::vector<ExprId> strides;
  // Whether every call that succeeds writes every element.
  bool overwritten = false;
};

struct Precondition {
  ExprId condition = kNoExpr;
  std::string text;
};

struct FunctionPlan {
  std::string name;
  std::vector<Parameter> parameters;
  // One for each parameter.
  std::vector<ParamPlan> layouts;
  std::vector<std::string> symbols;
  // There is a slot for each parameter, then each symbol, then each host variable.
  int32_t slot_count = 0;
  std::vector<PlanExpr> exprs;
  std::vector<Precondition> preconditions;
  // A call takes the first whose condition holds.
  std::vector<VariantPlan> variants;
};

struct ModulePlan {
  std::string target;
  std::vector<FunctionPlan> functions;
  // Each is loaded when a kernel of it is first needed. The first is the one that most calls use.
  std::vector<DeviceCode> code;
  // A kernel stores a message's position plus one in its status.
  std::vector<std::string> fault_messages;
};

// Throws Error unless the plan can be run without going outside its own tables.
void Validate(const ModulePlan& plan);

// The text of `code`, whether it is whole or by kernel.
std::string SourceOf(const DeviceCode& code);

}  // namespace codegen
