#pragma once

// Shorthands for the formulas of operators.

#include <utility>

#include "codegen/ir/make.h"

namespace codegen::ops {

inline Expr Like(const Expr& model, double value) { return MakeFloat(model.type(), value); }

inline Expr Abs(const Expr& x) { return MakeOp(Op::kAbs, {x}); }
inline Expr Exp(const Expr& x) { return MakeOp(Op::kExp, {x}); }
inline Expr IsNan(const Expr& x) { return MakeOp(Op::kIsNan, {x}); }
inline Expr Logistic(const Expr& x) { return 1 / (1 + Exp(-x)); }
inline Expr OrZero(const Expr& condition, const Expr& x) {
  return Select(condition, x, Like(x, 0));
}

// NaN stays NaN.
inline Expr Clamp(const Expr& x, double low, double high) {
  return Select(x < low, Like(x, low), Select(x > high, Like(x, high), x));
}

// Rounded once, and so the same on every target.
inline Expr Exactly(Op op, Expr a, Expr b) {
  return MakeOp(op, {std::move(a), std::move(b)}, /*exact=*/true);
}

}  // namespace codegen::ops
