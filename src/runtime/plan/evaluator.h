#pragma once

#include <cstdint>
#include <span>

#include "codegen/support/error.h"
#include "runtime/plan/plan.h"

namespace codegen {

class IndexOverflow : public Error {
 public:
  IndexOverflow() : Error("an index overflows 64 bits") {}
};

// Computes a plan's expressions with the IR's meaning. Throws IndexOverflow.
class PlanEvaluator {
 public:
  PlanEvaluator(const FunctionPlan& plan, std::span<uint64_t> slots)
      : exprs_(plan.exprs), slots_(slots) {}

  uint64_t Bits(ExprId id) const {
    const PlanExpr& expr = exprs_[id];
    if (expr.op == PlanOp::kConstant) return expr.value;
    return expr.op == PlanOp::kSlot ? slots_[expr.value] : Compute(expr);
  }
  int64_t Integer(ExprId id) const { return static_cast<int64_t>(Bits(id)); }
  bool Holds(ExprId id) const { return Bits(id) != 0; }

 private:
  uint64_t Compute(const PlanExpr& expr) const;

  std::span<const PlanExpr> exprs_;
  std::span<uint64_t> slots_;
};

}  // namespace codegen
