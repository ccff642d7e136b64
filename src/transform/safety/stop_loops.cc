#include "transform/safety/stop_loops.h"

#include <utility>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

class LoopStopper : public IRMutator {
 public:
  explicit LoopStopper(const std::unordered_set<const StmtNode*>& faults) : faults_(faults) {}

  Expr VisitExpr(const Expr& expr) override { return expr; }

  // What runs in parallel or in a fold may not write a variable from outside.
  Stmt VisitStmt(const Stmt& stmt) override {
    const auto* loop = stmt.As<ForNode>();
    const bool is_apart = (loop != nullptr && loop->parallel) || stmt->kind == StmtKind::kReduce ||
                          stmt->kind == StmtKind::kScan || stmt->kind == StmtKind::kKernel;
    if (!is_apart) return IRMutator::VisitStmt(stmt);
    Flag outer = std::exchange(flag_, {});
    Stmt result = IRMutator::VisitStmt(stmt);
    flag_ = std::move(outer);
    return result;
  }

 protected:
  using IRMutator::VisitStmt_;

  Stmt VisitStmt_(const FaultNode* node) override {
    if (!flag_.variable || !faults_.contains(node)) return Stmt(node);
    ++flag_.stores;
    return MakeBlock({Stmt(node), MakeStore(flag_.variable, {}, MakeBool(false))});
  }

  Stmt VisitStmt_(const WhileNode* node) override {
    // A thread that left early would strand the others at the barrier.
    if (Contains(node->body, StmtKind::kBarrier)) return IRMutator::VisitStmt_(node);
    const bool is_outermost = !flag_.variable;
    if (is_outermost) flag_ = {MakeVariable("in_range", kBool)};
    const Flag before = flag_;
    const Stmt body = VisitStmt(node->body);
    const bool can_fail = flag_.stores > before.stores;
    if (is_outermost) flag_ = {};
    if (!can_fail) return MakeWhile(node->condition, body, node->location);
    const Expr again = And(MakeLoad(before.variable), node->condition);
    return MakeBlock({is_outermost ? MakeAlloc(before.variable, MakeBool(true)) : Stmt(),
                      MakeWhile(again, body, node->location)});
  }

 private:
  struct Flag {
    Buffer variable;
    int stores = 0;
  };

  const std::unordered_set<const StmtNode*>& faults_;
  Flag flag_;
};

}  // namespace

Stmt StopLoopsAtFaults(const Stmt& body, const std::unordered_set<const StmtNode*>& faults) {
  return faults.empty() ? body : LoopStopper(faults).VisitStmt(body);
}

}  // namespace codegen
