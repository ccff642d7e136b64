#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "codegen/ir/nodes.h"
#include "ir/analysis.h"
#include "transform/analyzer.h"

namespace codegen {

// Follows the loops and conditions between the host and an access, and collects the checks that
// the host can make in place of guards. A check fails exactly when some access would.
class LaunchChecks {
 public:
  explicit LaunchChecks(const LoweredFunc& func);

  // Leaves, when it ends, whatever was entered since it began.
  class Region {
   public:
    explicit Region(LaunchChecks& checks)
        : checks_(checks), axes_(checks.axes_.size()), conditions_(checks.conditions_.size()) {}
    ~Region() {
      checks_.axes_.resize(axes_);
      checks_.conditions_.resize(conditions_);
    }
    Region(const Region&) = delete;
    Region& operator=(const Region&) = delete;

   private:
    LaunchChecks& checks_;
    size_t axes_;
    size_t conditions_;
  };

  bool IsKnown(const Expr& expr) const;
  // For a `let` of the host's.
  void Define(const Var& var, const Expr& value);
  // The analyzer must not have entered the axis yet.
  void EnterAxis(const Axis& axis, Analyzer& analyzer);
  // Null for a condition that only the running code knows.
  void EnterCondition(const Expr& condition);

  // Adds a check that `slack` is never negative here, if the host can tell.
  bool Require(const Expr& slack, Analyzer& analyzer, const Stmt& fault);
  // The checks added since the last call.
  std::vector<Stmt> Take();

 private:
  VarSet known_;
  std::vector<Axis> axes_;
  // Together they say whether this point is reached. Null where the host cannot tell.
  std::vector<Expr> conditions_;
  std::vector<Stmt> checks_;
  std::unordered_set<Expr, ExprHash, ExprEqual> checked_;
};

}  // namespace codegen
