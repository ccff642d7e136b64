#include <algorithm>
#include <utility>

#include "codegen/cpu/cpu_passes.h"
#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "transform/analyzer.h"

namespace codegen {
namespace {

class TailPeeler : public AnalyzingMutator {
 public:
  using AnalyzingMutator::AnalyzingMutator;

 protected:
  using AnalyzingMutator::VisitStmt_;

  Stmt VisitStmt_(const ForNode* node) override {
    Stmt visited = AnalyzingMutator::VisitStmt_(node);
    const ForNode& loop = *visited.As<ForNode>();
    const Axis& axis = loop.axis;
    const auto* branch = loop.body.As<IfNode>();
    if (branch == nullptr || IsEmpty(branch->else_body) || axis.binding != Binding::kNone ||
        !axis.begin.is_pure() || !axis.end.is_pure()) {
      return visited;
    }
    const Expr limit = FirstFailure(branch->condition, axis.var);
    if (!limit) return visited;
    const Var split = MakeVar(axis.var->name + "_tail");
    const auto part = [&](Expr begin, Expr end, const Stmt& body) {
      return MakeFor({axis.var, std::move(begin), std::move(end)}, loop.parallel, body,
                     loop.location);
    };
    return MakeBlock({MakeLet(split, Max(Min(limit, axis.end), axis.begin)),
                      part(axis.begin, split, branch->then_body),
                      Clone(part(split, axis.end, branch->else_body))});
  }

 private:
  // The least value of `var` from which `condition` no longer holds, or null.
  Expr FirstFailure(const Expr& condition, const Var& var) {
    const OpNode* test = AsOp(condition, Op::kLt);
    if (test == nullptr || test->args[0].type() != kIndex || !condition.is_pure()) return {};
    const Expr excess = test->args[0] - test->args[1];
    const Expr stride = analyzer().StrideOf(excess, var);
    if (!stride || AsInt(stride) <= 0) return {};
    const Expr limit = (stride - 1 - Substitute(excess, {{var, MakeIndex(0)}})) / stride;
    return analyzer().CanSpeculate(limit) ? analyzer().Simplify(limit) : Expr();
  }
};

}  // namespace

LoweredFunc PeelTails(const LoweredFunc& func, const PassContext& /*context*/) {
  return func.WithBody(TailPeeler(func).VisitStmt(func.body));
}

}  // namespace codegen
