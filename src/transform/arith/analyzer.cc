#include "transform/analyzer.h"

#include "codegen/ir/make.h"
#include "transform/arith/algebra.h"
#include "transform/arith/rewriter.h"
#include "transform/arith/variation.h"

namespace codegen {

class Analyzer::Impl {
 public:
  // Memory may have changed since the last call.
  arith::Algebra& Now() {
    algebra.NextMoment();
    return algebra;
  }

  arith::Algebra algebra;
};

Analyzer::Analyzer() : impl_(std::make_unique<Impl>()) {}

Analyzer::Analyzer(const LoweredFunc& func) : Analyzer() {
  arith::Algebra& algebra = impl_->algebra;
  for (const Var& symbol : func.symbols) {
    algebra.DeclareModerate(symbol);
    algebra.Assume(symbol >= 0);
  }
  for (const Param& param : func.params) {
    if (param.scalar) algebra.VariableAtom(param.scalar);
    if (param.buffer && param.access == Access::kIn) algebra.DeclareReadOnly(param.buffer);
  }
  for (const Expr& precondition : func.preconditions) Assume(precondition);
  for (const Param& param : func.params) {
    if (!param.buffer) continue;
    for (const Expr& extent : param.buffer->physical_shape()) {
      if (extent->depth > 1) Assume(extent >= 0);
    }
  }
}

Analyzer::~Analyzer() = default;

Analyzer::Scope::Scope(Analyzer& analyzer)
    : analyzer_(analyzer), mark_(analyzer.impl_->algebra.Mark()) {}

Analyzer::Scope::~Scope() { analyzer_.impl_->algebra.Rollback(mark_); }

void Analyzer::EnterAxis(const Axis& axis) { impl_->Now().EnterAxis(axis); }
void Analyzer::Define(const Var& var, const Expr& value) { impl_->Now().Define(var, value); }
void Analyzer::DefineUnknown(const Var& var) { impl_->Now().DefineUnknown(var); }
void Analyzer::Assume(const Expr& condition) { impl_->Now().Assume(condition); }
void Analyzer::AssumeModerate(const Var& var) { impl_->algebra.DeclareModerate(var); }

Expr Analyzer::Simplify(const Expr& expr, const Target* target) {
  if (expr->kind == ExprKind::kIntImm || expr->kind == ExprKind::kFloatImm) return expr;
  return arith::Rewriter(impl_->Now(), target).VisitExpr(expr);
}

bool Analyzer::CanProve(const Expr& condition) { return impl_->Now().Prove(condition); }

bool Analyzer::CanSpeculate(const Expr& expr) { return arith::CanSpeculate(impl_->Now(), expr); }

ConstantRange Analyzer::RangeOf(const Expr& expr) {
  if (expr.type().is_float()) return {};
  if (expr.type().is_bool()) return {CanProve(expr) ? 1 : 0, CanProve(Not(expr)) ? 0 : 1};
  arith::Algebra& algebra = impl_->Now();
  const arith::Range range =
      Intersection(algebra.RangeOf(algebra.ToPoly(expr)), arith::Range::Of(expr.type()));
  ConstantRange result;
  if (arith::IsFinite(range.min)) result.min = range.min;
  if (arith::IsFinite(range.max)) result.max = range.max;
  return result;
}

Interval Analyzer::IntervalOver(const Expr& expr, const std::vector<Axis>& axes) {
  return arith::IntervalOver(impl_->Now(), expr, axes);
}

Expr Analyzer::StrideOf(const Expr& expr, const Var& var) {
  return expr.type() == kIndex ? arith::StrideOf(impl_->Now(), expr, var) : Expr();
}

bool Analyzer::IsMultipleOf(const Expr& expr, int64_t factor) {
  if (factor <= 0 || !expr.type().is_integer()) return false;
  arith::Algebra& algebra = impl_->Now();
  const arith::Poly poly = algebra.Expand(algebra.ToPoly(expr));
  return algebra.FactorOf(poly) % factor == 0 || algebra.Mod(poly, factor).is_zero();
}

}  // namespace codegen
