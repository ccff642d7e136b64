#pragma once

// Constructors for IR nodes. Each checks its operands' types and throws SourceError. A scalar that
// meets a vector is broadcast; nothing else is converted, and nothing is simplified.

#include <concepts>
#include <type_traits>
#include <utility>

#include "codegen/ir/nodes.h"

namespace codegen {

// `value` wraps to the type. With a vector type these two give a broadcast.
Expr MakeInt(DataType type, int64_t value, SourceLocation at = {});
Expr MakeFloat(DataType type, double value, SourceLocation at = {});
inline Expr MakeIndex(int64_t value) { return MakeInt(kIndex, value); }
inline Expr MakeBool(bool value) { return MakeInt(kBool, value ? 1 : 0); }

// A C++ number as a constant of `type`. A fraction needs a float type.
template <typename T>
  requires std::is_arithmetic_v<T>
Expr MakeConstant(DataType type, T value) {
  if (std::floating_point<T> || type.is_float()) return MakeFloat(type, static_cast<double>(value));
  return MakeInt(type, static_cast<int64_t>(value));
}

Var MakeVar(std::string name, DataType type = kIndex, SourceLocation at = {});
Buffer MakeBuffer(BufferNode description);
// A `var`: a private buffer of rank 0.
Buffer MakeVariable(std::string name, DataType type, SourceLocation at = {});

Expr MakeOp(Op op, std::vector<Expr> args, bool exact = false, SourceLocation at = {});
// These two keep the value's lanes, and give the value itself if it has the type already.
Expr MakeCast(DataType type, Expr value, SourceLocation at = {});
Expr MakeBitcast(DataType type, Expr value, SourceLocation at = {});
Expr MakeIfExpr(Expr condition, Expr then_value, Expr else_value, SourceLocation at = {});
Expr MakeLoad(Buffer buffer, std::vector<Expr> indices = {}, Expr mask = {},
              SourceLocation at = {});
// With one lane, these two give the scalar.
Expr MakeRamp(Expr base, Expr stride, int lanes, SourceLocation at = {});
Expr MakeBroadcast(Expr value, int lanes, SourceLocation at = {});
Expr MakeShuffle(std::vector<Expr> values, std::vector<int> lanes, SourceLocation at = {});
Expr MakeExtract(Expr vector, int lane);
Expr MakeConcat(std::vector<Expr> values);
Expr MakeCall(Helper callee, std::vector<Expr> args, SourceLocation at = {});
// Gives `value` itself if the body is empty.
Expr MakeBlockExpr(Stmt body, Expr value, SourceLocation at = {});

// Splices nested blocks and drops null statements. One statement is returned as it is.
Stmt MakeBlock(std::vector<Stmt> stmts = {});
Stmt MakeLet(Var var, Expr value, SourceLocation at = {});
Stmt MakeAlloc(Buffer buffer, Expr init = {}, SourceLocation at = {});
Stmt MakeView(Buffer view, Buffer base, SourceLocation at = {});
Stmt MakeStore(Buffer buffer, std::vector<Expr> indices, Expr value, Expr mask = {},
               SourceLocation at = {});
Stmt MakeAtomic(AtomicOp op, Buffer buffer, std::vector<Expr> indices, Expr value,
                SourceLocation at = {});
Stmt MakeCompareExchange(Var previous, Buffer buffer, std::vector<Expr> indices, Expr expected,
                         Expr value, SourceLocation at = {});
Stmt MakeIf(Expr condition, Stmt then_body, Stmt else_body = {}, SourceLocation at = {});
Stmt MakeFor(Axis axis, bool parallel, Stmt body, SourceLocation at = {});
// A nest of parallel loops, the first axis outermost.
Stmt MakeParallel(const std::vector<Axis>& axes, Stmt body, const SourceLocation& at = {});
Stmt MakeWhile(Expr condition, Stmt body, SourceLocation at = {});
Stmt MakeReduce(Fold fold, SourceLocation at = {});
Stmt MakeScan(Fold fold, Stmt consumer, SourceLocation at = {});
Stmt MakeBarrier(SourceLocation at = {});
Stmt MakeFault(std::string message, SourceLocation at = {});
Stmt MakeKernel(std::string name, KernelKind kind, Stmt body, SourceLocation at = {});

// A new index over 0..extent.
Axis MakeAxis(std::string name, Expr extent, Binding binding = Binding::kNone);

// Binary operations. Either operand may be a C++ number, which takes the other's type.
#define CODEGEN_BINARY_OP(function, op)                                             \
  inline Expr function(const Expr& a, const Expr& b) { return MakeOp(op, {a, b}); } \
  template <typename T>                                                             \
    requires std::is_arithmetic_v<T>                                                \
  Expr function(const Expr& a, T b) {                                               \
    return MakeOp(op, {a, MakeConstant(a.type(), b)});                              \
  }                                                                                 \
  template <typename T>                                                             \
    requires std::is_arithmetic_v<T>                                                \
  Expr function(T a, const Expr& b) {                                               \
    return MakeOp(op, {MakeConstant(b.type(), a), b});                              \
  }
CODEGEN_BINARY_OP(operator+, Op::kAdd)
CODEGEN_BINARY_OP(operator-, Op::kSub)
CODEGEN_BINARY_OP(operator*, Op::kMul)
CODEGEN_BINARY_OP(operator/, Op::kDiv)
CODEGEN_BINARY_OP(operator%, Op::kMod)
CODEGEN_BINARY_OP(operator&, Op::kAnd)
CODEGEN_BINARY_OP(operator|, Op::kOr)
CODEGEN_BINARY_OP(operator^, Op::kXor)
CODEGEN_BINARY_OP(operator<<, Op::kShl)
CODEGEN_BINARY_OP(operator>>, Op::kShr)
CODEGEN_BINARY_OP(operator<, Op::kLt)
CODEGEN_BINARY_OP(operator<=, Op::kLe)
CODEGEN_BINARY_OP(operator>, Op::kGt)
CODEGEN_BINARY_OP(operator>=, Op::kGe)
CODEGEN_BINARY_OP(Eq, Op::kEq)
CODEGEN_BINARY_OP(Ne, Op::kNe)
CODEGEN_BINARY_OP(Min, Op::kMin)
CODEGEN_BINARY_OP(Max, Op::kMax)
#undef CODEGEN_BINARY_OP

inline Expr operator-(const Expr& a) { return MakeOp(Op::kNeg, {a}); }
// Logical and bitwise. (`!expr` asks whether the reference is null.)
inline Expr Not(const Expr& a) { return MakeOp(Op::kNot, {a}); }
inline Expr Select(const Expr& condition, const Expr& a, const Expr& b) {
  return MakeOp(Op::kSelect, {condition, a, b});
}
// `a && b` and `a || b`, which evaluate `b` only if they must.
inline Expr And(const Expr& a, const Expr& b) { return MakeIfExpr(a, b, MakeBool(false)); }
inline Expr Or(const Expr& a, const Expr& b) { return MakeIfExpr(a, MakeBool(true), b); }

}  // namespace codegen
