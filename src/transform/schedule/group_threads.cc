#include "transform/schedule/group_threads.h"

#include <algorithm>
#include <bit>

#include "codegen/ir/make.h"
#include "transform/rewrite/folds.h"
#include "transform/schedule/group_rounds.h"

namespace codegen {
namespace {

class ThreadSpreader : public IRMutator {
 public:
  ThreadSpreader(HostMutator& host, bool is_aligned, int64_t threads)
      : host_(host), is_aligned_(is_aligned), threads_(threads) {}

 protected:
  Stmt VisitStmt_(const ForNode* node) override {
    if (node->axis.binding == Binding::kVectorized) return Stmt(node);
    Nest nest = Nest::PeelRectangular(Stmt(node));
    if (!nest.IsWorthSpreading()) return IRMutator::VisitStmt_(node);
    if (const std::optional<Rounds> rounds = InRounds(nest, Stmt(node))) return rounds->Map(nest);
    Spread(nest, Stmt(node));
    return nest.Build();
  }

  Stmt VisitStmt_(const ReduceNode* node) override {
    if (!Nest::Of(node->fold).IsWorthSpreading()) return Stmt(node);
    const bool is_rectangular = Nest::Of(node->fold).IsRectangular();
    const Fold fold = is_rectangular ? node->fold : NestFold(node->fold, 1);
    Nest nest = Nest::Of(fold);
    if (const std::optional<Rounds> rounds = InRounds(nest, Stmt(node))) {
      return MakeReduce(rounds->Reduce(fold), node->location);
    }
    Spread(nest, Stmt(node));
    return MakeReduce(nest.BuildFold(fold), node->location);
  }

  Stmt VisitStmt_(const ScanNode* node) override { return Stmt(node); }

 private:
  std::optional<Rounds> InRounds(const Nest& nest, const Stmt& whole) {
    if (!is_aligned_ || nest.loops.size() != 1 || HasInnerLoop(nest.body)) return std::nullopt;
    Analyzer& analyzer = host_.analyzer();
    const Axis& axis = nest.loops[0].axis;
    const int lanes = LanesAlong(axis.var, AccessPattern(whole, analyzer), host_.target());
    const Expr count = analyzer.Simplify(ExtentOf(axis) / lanes);
    const int64_t copies = host_.settings().Get(Setting::kThreadRounds, kRowRounds);
    return Rounds::Over(axis, lanes, GroupSizeFor(count, host_, threads_), copies, analyzer);
  }

  void Spread(Nest& nest, const Stmt& whole) {
    Analyzer& analyzer = host_.analyzer();
    const AccessPattern pattern(whole, analyzer);
    const Var best = BestLaneLoop(nest, pattern, 32);
    nest.MoveInnermost(best);
    const bool has_vectors = is_aligned_ && nest.loops.size() == 1 && !HasInnerLoop(nest.body);
    const int lanes = has_vectors ? LanesAlong(best, pattern, host_.target()) : 1;
    const int64_t threads = GroupSizeFor(analyzer.Simplify(nest.Size() / lanes), host_, threads_);
    if (lanes == 1) {
      const auto [round, thread] = nest.Split(nest.Fuse(nest.vars()), MakeIndex(threads));
      nest.Reorder({thread, round});
      return nest.Bind(thread, Binding::kThreadX);
    }
    const auto [vector, lane] = nest.Split(best, MakeIndex(lanes));
    const auto [round, thread] = nest.Split(vector, MakeIndex(threads));
    // A reduce keeps a vector of partial results across its rounds.
    nest.Reorder(whole->kind == StmtKind::kReduce ? std::vector{thread, lane, round}
                                                  : std::vector{thread, round, lane});
    nest.Bind(thread, Binding::kThreadX);
    nest.Bind(lane, Binding::kVectorized);
  }

  HostMutator& host_;
  bool is_aligned_;
  int64_t threads_;
};

}  // namespace

int64_t GroupSizeFor(const Expr& points, const HostMutator& host, int64_t usual) {
  const int64_t most = std::min<int64_t>(host.settings().Get(Setting::kGroupSize, usual),
                                         host.target().max_group_size);
  const int64_t wanted = std::clamp<int64_t>(AsInt(points).value_or(most), 1, most);
  return std::min(static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(wanted))), most);
}

bool HasInnerLoop(const Stmt& body) {
  return Contains(body, StmtKind::kFor) || Contains(body, StmtKind::kReduce) ||
         Contains(body, StmtKind::kScan) || Contains(body, StmtKind::kWhile);
}

int WidestLanes(const AccessPattern& pattern, const Target& target) {
  constexpr int kMostLanes = 8;
  return pattern.resists_lanes ? 1 : std::min(NativeLanes(pattern, target), kMostLanes);
}

int LanesAlong(const Var& var, const AccessPattern& pattern, const Target& target) {
  const bool has_narrow_store = std::ranges::any_of(pattern.accesses, [](const auto& access) {
    return access.is_store && access.buffer->type.bytes() < 4;
  });
  const bool pays =
      pattern.StoresAreDenseAlong(var) && (has_narrow_store || pattern.IsContiguousAlong(var));
  return pays ? WidestLanes(pattern, target) : 1;
}

Stmt SpreadOverThreads(const Stmt& stmt, HostMutator& host, bool is_aligned, int64_t threads) {
  return ThreadSpreader(host, is_aligned, threads).VisitStmt(stmt);
}

}  // namespace codegen
