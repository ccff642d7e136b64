#pragma once

// The line between what the host runs and what a device runs.

#include "codegen/target/target.h"
#include "ir/analysis.h"
#include "transform/analyzer.h"
#include "transform/schedule/settings.h"

namespace codegen {

// Walks the statements that the host runs, and hands each of the others to a subclass.
class HostMutator : public AnalyzingMutator {
 public:
  HostMutator(const LoweredFunc& func, const Target& target, const RuleSettings& settings = {});

  Stmt VisitStmt(const Stmt& stmt) override;
  // Whether a launch plan can compute `expr` at the statement being visited.
  bool HostCanEvaluate(const Expr& expr) const;
  bool HostCanEvaluate(const Axis& axis) const {
    return HostCanEvaluate(axis.begin) && HostCanEvaluate(axis.end);
  }
  const Target& target() const { return target_; }
  const RuleSettings& settings() const { return settings_; }
  using AnalyzingMutator::analyzer;

 protected:
  virtual Stmt VisitDeviceStmt(const Stmt& stmt) = 0;
  bool RunsOnHost(const Stmt& stmt) const;

 private:
  const Target& target_;
  RuleSettings settings_;
  VarSet host_vars_;
};

// Whether `stmt` has a loop or a reduce bound to groups or threads.
bool HasLaunchBinding(const Stmt& stmt);

}  // namespace codegen
