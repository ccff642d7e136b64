#pragma once

// What vectorizing a loop and jamming its copies have in common: its iterations become lanes that
// run in step.

#include <optional>

#include "codegen/ir/nodes.h"
#include "ir/analysis.h"

namespace codegen {

class Lanes {
 public:
  // The axis has a constant extent.
  explicit Lanes(const Axis& axis);

  const Var& var() const { return axis_.var; }
  int count() const { return count_; }

  // Writes out the indices and conditions that `body` defines from the lane, so that each use shows
  // how it depends on the lane.
  Stmt InlineFormulas(const Stmt& body) const;

  // Records a value that differs between lanes by no formula.
  void MarkVarying(const Var& var) { varying_.insert(var.get()); }
  void MarkVarying(const Buffer& buffer) { varying_buffers_.insert(buffer.get()); }

  bool IsUniform(const Expr& expr) const;
  // Whether `expr` is a pure function of the lane and of uniform values.
  bool IsFormula(const Expr& expr) const { return expr.is_pure() && !Uses(expr, varying_); }
  Expr At(const Expr& formula, int lane) const;
  // A uniform test that `condition` holds in every lane, if the first and last lanes decide that.
  Expr TestOfAll(const Expr& condition) const;

 private:
  enum class Trend : uint8_t { kFlat, kRising, kFalling, kRisingOrFalling, kUnknown };
  static Trend Reverse(Trend trend);
  static Trend Join(Trend a, Trend b);
  Trend TrendOf(const Expr& formula) const;

  Axis axis_;
  int count_;
  VarSet varying_;
  BufferSet varying_buffers_;
};

// Runs the lanes one after another.
Stmt SerialLoop(const Axis& axis, const Stmt& body);

}  // namespace codegen
