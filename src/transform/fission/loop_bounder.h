#pragma once

#include <cstdint>

#include "codegen/target/target.h"
#include "transform/fission/fission.h"

namespace codegen {

// Cuts the long loops of a stage into passes. The choice is made at launch, so short loops pay
// nothing.
class LoopBounder {
 public:
  // With `spreads_reduces`, a long reduce in a stage of few iterations becomes a tree even if it is
  // within Target::max_loop_trips. The pieces go to `next`.
  LoopBounder(Fission& fission, const Target& target, bool spreads_reduces, StageRewrite next);

  Stmt Bound(const Stage& stage);

 private:
  // A uniform bound on the trips that `stmt` costs as `axes` vary, which may stop growing once it
  // is over the budget. A loop without a bound counts as one trip.
  Expr Cost(const Stmt& stmt, const Stage& stage, std::vector<Axis> axes);
  Expr LoopCost(std::vector<Axis> loops, const Stmt& body, const Stage& stage,
                std::vector<Axis> axes);
  Expr BodyCost(const std::vector<Axis>& loops, const Stmt& body, const Stage& stage);
  // The terms of `stmt` if it is a reduce with a bound, else null.
  Expr TermsOf(const Stmt& stmt, const Stage& stage);
  bool MayBeLong(const Stmt& stmt, const Stage& stage);

  Stmt Cut(const Stage& stage);
  Stmt CutFirstStatement(const Stage& stage);
  Stmt CutSerialLoop(const Stage& stage, const ForNode& loop);
  Stmt RunInChunks(const Stage& stage, const ForNode& loop, const Expr& trips, const Expr& cost);
  Stmt CutReduce(const Stage& stage, const ReduceNode& reduce, const Stmt& rest);
  Expr ChoosePieces(const Stage& stage, const Expr& terms, const Expr& cost);

  Fission& fission_;
  OuterScope& outer_;
  // 0 is no limit.
  int64_t budget_;
  bool spreads_reduces_;
  StageRewrite next_;
  StageRewrite cut_;
};

}  // namespace codegen
