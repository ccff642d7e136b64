#include "transform/safety/launch_checks.h"

#include <algorithm>
#include <utility>

#include "codegen/ir/make.h"
#include "transform/safety/launch_values.h"

namespace codegen {

LaunchChecks::LaunchChecks(const LoweredFunc& func) : known_(ArgumentVars(func)) {}

bool LaunchChecks::IsKnown(const Expr& expr) const { return IsLaunchValue(expr, known_); }

void LaunchChecks::Define(const Var& var, const Expr& value) {
  if (IsKnown(value)) known_.insert(var.get());
}

void LaunchChecks::EnterAxis(const Axis& axis, Analyzer& analyzer) {
  const Expr runs = axis.begin < axis.end;
  if (!runs.is_pure() || !analyzer.CanProve(runs)) EnterCondition(runs);
  axes_.push_back(axis);
}

void LaunchChecks::EnterCondition(const Expr& condition) {
  conditions_.push_back(condition && IsKnown(condition) ? condition : Expr());
}

bool LaunchChecks::Require(const Expr& slack, Analyzer& analyzer, const Stmt& fault) {
  const auto is_null = [](const Expr& condition) { return !condition; };
  if (!slack.is_pure() || std::ranges::any_of(conditions_, is_null)) return false;
  const Interval bounds = analyzer.IntervalOver(slack, axes_);
  if (!bounds.is_tight || !bounds.min || !IsKnown(bounds.min)) return false;
  Expr fails = bounds.min < 0;
  for (size_t i = conditions_.size(); i-- > 0;) fails = And(conditions_[i], fails);
  if (checked_.insert(fails).second) checks_.push_back(MakeIf(fails, fault, {}, fault->location));
  return true;
}

std::vector<Stmt> LaunchChecks::Take() {
  checked_ = {};
  return std::exchange(checks_, {});
}

}  // namespace codegen
