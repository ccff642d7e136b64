#pragma once

// Cuts a parallel stage into several that run one after another. Each method hands the pieces to
// `next`, with the outer scope as it is at that piece, and returns all of the resulting code.
// One that cannot make its cut throws UnsupportedError.

#include <optional>
#include <vector>

#include "transform/fission/outer_scope.h"
#include "transform/fission/stage.h"

namespace codegen {

class Fission {
 public:
  explicit Fission(OuterScope& outer) : outer_(outer) {}

  OuterScope& outer() { return outer_; }

  // Runs each of `parts`, which stand for the stage's body, in a stage of its own. A value that a
  // later part uses is computed again if that is cheap, and else kept in a buffer with an element
  // for each iteration. Uniform definitions, views and large allocations move out of the stage.
  Stmt Distribute(const Stage& stage, const std::vector<Stmt>& parts, const StageRewrite& next);

  // The three below take apart a stage whose body is that one statement.

  // Moves a uniform condition out of the stage, and makes any other a guard of each side.
  Stmt SplitBranches(const Stage& stage, const IfNode& branch, const StageRewrite& next);
  // The stage with one more axis. None if the loop's bounds have no uniform hull.
  std::optional<Stage> Absorb(const Stage& stage, const ForNode& loop);
  // Moves a serial loop out of the stage. Null if its bounds have no uniform hull.
  Stmt Interchange(const Stage& stage, const ForNode& loop, const StageRewrite& next);

  // Absorbs unbound parallel loops for as long as the body is one.
  Stage AbsorbAll(Stage stage);
  // Cuts until the parallel loops and scans in the body, as far as can be, are axes of stages.
  Stmt Spread(const Stage& stage, const StageRewrite& next);
  // The stage whose body is `scan`, with parallel loops in its place. None if it has no bound.
  std::optional<Stage> Expand(const Stage& stage, const ScanNode& scan);

  // Whether `expr` has the same value before, during and after `stmt`.
  bool IsStable(const Expr& expr, const Stmt& stmt) const;

  // Keeps what the host does in a function's body, and hands each stretch of other work to `next`
  // as a stage without axes.
  Stmt RewriteWork(const Stmt& body, const StageRewrite& next);

 private:
  // Gives the loop's axis with uniform bounds, and guards `inner` against the points that adds.
  std::optional<Axis> Enclose(const ForNode& loop, Stage& inner);
  Stmt SpreadStatement(const Stage& stage, const StageRewrite& next);
  Stmt RewriteWork(const Stage& stage, const StageRewrite& next);
  Stmt RewriteStatement(const Stage& stage, const StageRewrite& next);

  OuterScope& outer_;
};

// Whether `stmt` holds a parallel loop, a scan or a kernel, outside every fold's body.
bool HasParallelWork(const Stmt& stmt);

// Groups `stmts` into parts, cutting on both sides of each that `stands_alone`.
std::vector<Stmt> CutAround(const std::vector<Stmt>& stmts,
                            const std::function<bool(const Stmt&)>& stands_alone);

}  // namespace codegen
