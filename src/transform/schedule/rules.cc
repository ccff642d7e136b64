#include "transform/schedule/rules.h"

#include <algorithm>

#include "codegen/ir/make.h"
#include "transform/passes.h"

namespace codegen {
namespace {

// Moves the `let`s before an inner parallel loop into it, which makes the nest perfect.
Stmt SinkDefinitions(const Stmt& stmt) {
  const auto* loop = stmt.As<ForNode>();
  if (loop == nullptr || !loop->parallel) return stmt;
  std::vector<Stmt> stmts = Statements(loop->body);
  const auto* inner = stmts.empty() ? nullptr : stmts.back().As<ForNode>();
  if (inner == nullptr || !inner->parallel) return stmt;
  const FreeUses uses = FindFreeUses(stmts.back());
  const auto can_sink = [&](const Stmt& before) {
    const auto* let = before.As<LetNode>();
    if (let == nullptr || Uses(inner->axis.begin, let->var) || Uses(inner->axis.end, let->var)) {
      return false;
    }
    const std::vector<Buffer> reads = FindFreeUses(let->value).reads;
    return std::none_of(reads.begin(), reads.end(),
                        [&](const Buffer& buffer) { return uses.Writes(buffer); });
  };
  if (!std::all_of(stmts.begin(), stmts.end() - 1, can_sink)) return stmt;
  const Stmt keep_alive = std::exchange(stmts.back(), inner->body);
  const Stmt sunk = MakeFor(inner->axis, true, MakeBlock(std::move(stmts)), inner->location);
  return MakeFor(loop->axis, true, SinkDefinitions(sunk), loop->location);
}

class RuleApplier : public HostMutator {
 public:
  using HostMutator::HostMutator;

 protected:
  Stmt VisitDeviceStmt(const Stmt& stmt) override {
    const auto* kernel = stmt.As<KernelNode>();
    if (kernel == nullptr) return Apply(stmt, /*may_split=*/true);
    if (kernel->kernel_kind == KernelKind::kFragment) return stmt;
    return MakeKernel(kernel->name, kernel->kernel_kind, Apply(kernel->body, /*may_split=*/false),
                      kernel->location);
  }

 private:
  Stmt Apply(const Stmt& stmt, bool may_split) {
    if (HasLaunchBinding(stmt)) return stmt;
    return target().execution == Execution::kTasks ? ScheduleForTasks(stmt, *this, may_split)
                                                   : ScheduleForWorkGroups(stmt, *this, may_split);
  }
};

}  // namespace

Nest LaunchableNest(const Stmt& stmt, const HostMutator& host) {
  return Nest::Peel(SinkDefinitions(stmt), [&](const ForNode& loop) {
    return loop.parallel && loop.axis.binding == Binding::kNone && host.HostCanEvaluate(loop.axis);
  });
}

int NativeLanes(const AccessPattern& pattern, const Target& target) {
  return std::clamp(target.vector_bytes / pattern.widest_bytes, 1, kMaxLanes);
}

LoweredFunc ScheduleByRules(const LoweredFunc& func, const PassContext& context) {
  return func.WithBody(RuleApplier(func, context.target).VisitStmt(func.body));
}

}  // namespace codegen
