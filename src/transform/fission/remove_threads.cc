// Runs a work-group on one CPU thread: each stretch between two barriers becomes a loop of its own.

#include "codegen/ir/make.h"
#include "ir/substitute.h"
#include "transform/fission/fission.h"
#include "transform/passes.h"

namespace codegen {
namespace {

bool HasBarrier(const Stmt& stmt) { return Contains(stmt, StmtKind::kBarrier); }

Stmt AsWhile(const ForNode& loop) {
  const Axis& axis = loop.axis;
  const Buffer next = MakeVariable("next_" + axis.var->name, kIndex);
  std::vector<Stmt> stmts = {MakeAlloc(next, axis.begin)};
  const Expr end = NameValue(axis.end, "last", stmts);
  const Stmt trip =
      MakeBlock({MakeLet(axis.var, MakeLoad(next)), MakeStore(next, {}, axis.var + 1), loop.body});
  stmts.push_back(MakeWhile(MakeLoad(next) < end, trip, loop.location));
  return MakeBlock(std::move(stmts));
}

// The axes of its stages are threads, and its outer scope is the work-group.
class BarrierRemover {
 public:
  BarrierRemover(const LoweredFunc& func, const Stmt& threads)
      : outer_(func, /*index_bits=*/64),
        fission_(outer_),
        cut_([this](const Stage& stage) { return Cut(stage); }) {
    ForEachStmt(func.body, [&](const Stmt& stmt) {
      if (const auto* view = stmt.As<ViewNode>()) outer_.DefineView(*view);
    });
    for (const Var& var : FindFreeUses(threads).vars) outer_.Declare(var);
  }

  Stmt Cut(const Stage& stage) {
    return fission_.Distribute(stage, CutAround(Statements(stage.body), HasBarrier),
                               [&](const Stage& piece) { return CutStatement(piece); });
  }

 private:
  Stmt CutStatement(const Stage& stage) {
    const Stmt& stmt = stage.body;
    if (!HasBarrier(stmt)) return stage.ToStmt();
    if (const auto* branch = stmt.As<IfNode>()) return fission_.SplitBranches(stage, *branch, cut_);
    if (const auto* loop = stmt.As<WhileNode>()) return WhileAnyThread(stage, *loop);
    const auto* loop = stmt.As<ForNode>();
    if (loop == nullptr) return MakeBlock();
    if (IsThread(loop->axis.binding)) {
      if (const std::optional<Stage> wider = fission_.Absorb(stage, *loop)) return Cut(*wider);
      throw UnsupportedError("threads", "the number of threads depends on data", loop->location);
    }
    // Threads that start at different values still meet at their first trips.
    const bool starts_alike = outer_.IsUniform(stage.Resolve(loop->axis.begin));
    const Stmt outside = starts_alike ? fission_.Interchange(stage, *loop, cut_) : Stmt();
    return outside ? outside : Cut(stage.WithBody(AsWhile(*loop)));
  }

  Stmt WhileAnyThread(const Stage& stage, const WhileNode& loop) {
    const Buffer running = MakeVariable("running", kBool);
    Stmt vote =
        stage.WithBody(MakeIf(loop.condition, MakeStore(running, {}, MakeBool(true)))).FullBody();
    for (auto axis = stage.axes.rbegin(); axis != stage.axes.rend(); ++axis) {
      vote = MakeFor(*axis, false, vote);
    }
    const Stmt trip = Cut(stage.WithBody(MakeIf(loop.condition, loop.body)));
    const Stmt again = MakeBlock({trip, MakeStore(running, {}, MakeBool(false)), Clone(vote)});
    return MakeBlock({MakeAlloc(running, MakeBool(false)), Clone(vote),
                      MakeWhile(MakeLoad(running), again, loop.location)});
  }

  OuterScope outer_;
  Fission fission_;
  StageRewrite cut_;
};

class ThreadRemover : public IRMutator {
 public:
  explicit ThreadRemover(const LoweredFunc& func) : func_(func) {}

 protected:
  using IRMutator::VisitStmt_;

  Axis VisitAxis(const Axis& axis) override {
    Axis result = IRMutator::VisitAxis(axis);
    if (IsThread(result.binding)) result.binding = Binding::kNone;
    return result;
  }

  Stmt VisitStmt_(const ForNode* node) override {
    if (!IsThread(node->axis.binding) || !HasBarrier(node->body)) {
      return IRMutator::VisitStmt_(node);
    }
    std::vector<Stmt> stmts;
    Axis axis = node->axis;
    if (!axis.begin.is_pure()) axis.begin = NameValue(axis.begin, "first", stmts);
    if (!axis.end.is_pure()) axis.end = NameValue(axis.end, "last", stmts);
    const Stmt threads = InlineIndexDefinitions(MakeFor(axis, true, node->body, node->location));
    stmts.push_back(BarrierRemover(func_, threads).Cut({.body = threads}));
    return VisitStmt(MakeBlock(std::move(stmts)));
  }

 private:
  const LoweredFunc& func_;
};

}  // namespace

LoweredFunc RemoveThreads(const LoweredFunc& func, const PassContext& context) {
  if (context.target.execution != Execution::kTasks) return func;
  return func.WithBody(ThreadRemover(func).VisitStmt(func.body));
}

}  // namespace codegen
