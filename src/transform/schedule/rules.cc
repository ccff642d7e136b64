#include "transform/schedule/rules.h"

#include <algorithm>
#include <map>
#include <set>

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

Nest PeelLaunchable(const Stmt& stmt, const HostMutator& host) {
  return Nest::Peel(stmt, [&](const ForNode& loop) {
    return loop.parallel && loop.axis.binding == Binding::kNone && host.HostCanEvaluate(loop.axis);
  });
}

// Whether `stmt` reads under one name memory that it writes under another.
bool ReadsAnAliasOfWhatItWrites(const Stmt& stmt, const ViewBases& bases) {
  std::set<Buffer> written;
  ForEachStmt(stmt, [&](const Stmt& inner) {
    if (const auto* store = inner.As<StoreNode>()) written.insert(store->buffer);
    if (const auto* atomic = inner.As<AtomicNode>()) written.insert(atomic->buffer);
  });
  std::multimap<const BufferNode*, Buffer> by_base;
  for (const Buffer& buffer : written) by_base.emplace(bases.Of(buffer), buffer);
  bool found = false;
  ForEachExpr(stmt, [&](const Expr& expr) {
    const auto* load = expr.As<LoadNode>();
    if (load == nullptr) return;
    const auto [first, last] = by_base.equal_range(bases.Of(load->buffer));
    found |=
        std::any_of(first, last, [&](const auto& each) { return each.second != load->buffer; });
  });
  return found;
}

class RuleApplier : public HostMutator {
 public:
  RuleApplier(const LoweredFunc& func, const PassContext& context)
      : HostMutator(func, context.target, RuleSettings(context.schedule)), bases_(func.body) {}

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
    // The rules move a load past the stores to other buffers, which they know by name alone.
    if (ReadsAnAliasOfWhatItWrites(stmt, bases_)) return SpreadOuterLoops(stmt);
    return target().execution == Execution::kTasks ? ScheduleForTasks(stmt, *this, may_split)
                                                   : ScheduleForWorkGroups(stmt, *this, may_split);
  }

  Stmt SpreadOuterLoops(const Stmt& stmt) const {
    Nest nest = PeelLaunchable(stmt, *this);
    if (nest.loops.empty()) return stmt;
    const int64_t size = std::min(target().max_group_size, 128);
    const auto [group, member] = nest.Split(nest.Fuse(nest.vars()), MakeIndex(size));
    nest.Bind(group, Binding::kGroupX);
    if (target().execution == Execution::kWorkGroups) nest.Bind(member, Binding::kThreadX);
    return nest.Build();
  }

  ViewBases bases_;
};

}  // namespace

Nest LaunchableNest(const Stmt& stmt, const HostMutator& host) {
  return PeelLaunchable(SinkDefinitions(stmt), host);
}

int NativeLanes(const AccessPattern& pattern, const Target& target) {
  return std::clamp(target.vector_bytes / pattern.widest_bytes, 1, kMaxLanes);
}

LoweredFunc ScheduleByRules(const LoweredFunc& func, const PassContext& context) {
  return func.WithBody(RuleApplier(func, context).VisitStmt(func.body));
}

}  // namespace codegen
