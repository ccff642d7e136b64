// The default schedule for CPUs: lanes along memory, and tasks of a worthwhile size.

#include <algorithm>
#include <bit>

#include "codegen/ir/make.h"
#include "transform/rewrite/folds.h"
#include "transform/schedule/rules.h"

namespace codegen {
namespace {

// The work, in elements, that pays for handing a task to another thread.
constexpr int64_t kTaskWork = int64_t{1} << 15;
// Independent vectors that hide the latency of a loop-carried addition.
constexpr int kVectorsInFlight = 4;
// A body with more arithmetic than this fills the pipeline by itself.
constexpr int kLightBody = 8;

int FitLanes(int lanes, const Axis& axis) {
  const int64_t trips = std::clamp<int64_t>(ConstantExtent(axis).value_or(lanes), 1, lanes);
  return static_cast<int>(std::bit_ceil(static_cast<uint64_t>(trips)));
}

bool HasCountedLoop(const Stmt& body) {
  return Contains(body, StmtKind::kFor) || Contains(body, StmtKind::kReduce) ||
         Contains(body, StmtKind::kScan);
}

// The trips of the deepest chain of loops in a statement, as the host can compute them.
class WorkEstimator : public IRVisitor {
 public:
  explicit WorkEstimator(const HostMutator& host) : host_(host) {}

  Expr work = MakeIndex(1);

  void VisitStmt(const Stmt& stmt) override {
    const auto outer = current_;
    IRVisitor::VisitStmt(stmt);
    current_ = outer;
  }

 protected:
  void VisitAxis(const Axis& axis) override {
    constexpr int64_t kAssumedTrips = 64;
    const Expr trips = host_.HostCanEvaluate(axis) ? TripsOf(axis) : MakeIndex(kAssumedTrips);
    // Capping each factor keeps the product from overflowing.
    current_ = {Min(current_.first * Min(trips, kTaskWork), kTaskWork),
                current_.second * static_cast<double>(AsInt(trips).value_or(kAssumedTrips))};
    if (current_.second <= most_) return;
    work = current_.first;
    most_ = current_.second;
  }

 private:
  const HostMutator& host_;
  std::pair<Expr, double> current_ = {MakeIndex(1), 1};
  double most_ = 1;
};

class TaskRules : public IRMutator {
 public:
  explicit TaskRules(HostMutator& host) : host_(host), analyzer_(host.analyzer()) {}

  Stmt Launch(const Stmt& stmt, bool may_split) {
    if (const auto* reduce = stmt.As<ReduceNode>(); reduce != nullptr && may_split) {
      return LaunchReduce(*reduce);
    }
    Nest nest = LaunchableNest(stmt, host_);
    if (nest.loops.empty()) return VisitStmt(stmt);
    const AccessPattern pattern(nest.Build(), analyzer_);
    const std::optional<Contraction> contraction = FindContraction(nest, pattern);
    if (contraction && NativeLanes(pattern, host_.target()) > 1) {
      return TileContractionForTasks(std::move(nest), *contraction, host_);
    }
    const Expr work = WorkOf(nest.body, pattern);
    const size_t inner_loops = AddLanes(nest, pattern);
    AddTasks(nest, nest.loops.size() - inner_loops, work);
    return nest.Build();
  }

 protected:
  Stmt VisitStmt_(const ForNode* node) override {
    if (node->axis.binding == Binding::kVectorized) return Stmt(node);
    Nest nest = Nest::PeelRectangular(Stmt(node));
    if (nest.loops.empty()) return IRMutator::VisitStmt_(node);
    AddLanes(nest, AccessPattern(nest.Build(), analyzer_));
    return nest.Build();
  }

  Stmt VisitStmt_(const ReduceNode* node) override {
    Fold fold = node->fold;
    Nest nest = Nest::Of(fold);
    const AccessPattern pattern(Stmt(node), analyzer_);
    int lanes = NativeLanes(pattern, host_.target());
    if (!nest.IsWorthSpreading() || pattern.resists_lanes || lanes == 1 ||
        !InnerNests(fold.body).empty()) {
      return IRMutator::VisitStmt_(node);
    }
    if (!nest.IsRectangular()) {
      fold = NestFold(fold, 1);
      if (fold.axes.size() != node->fold.axes.size()) return VisitStmt(MakeReduce(fold));
    }
    const Var best = BestLaneLoop(nest, pattern, lanes);
    const bool is_light = pattern.operations <= kLightBody && fold.values.size() == 1;
    if (is_light && host_.target().masked_access) {
      lanes = std::min(lanes * kVectorsInFlight, kMaxLanes);
    }
    lanes = FitLanes(lanes, nest.AxisOf(best));
    if (lanes == 1) return Stmt(node);
    nest.MoveInnermost(best);
    const Var lane = nest.Split(best, MakeIndex(lanes)).second;
    std::vector<Var> order = nest.vars();
    std::rotate(order.begin(), order.end() - 1, order.end());
    nest.Reorder(order);
    nest.Bind(lane, Binding::kVectorized);
    return MakeReduce(nest.BuildFold(fold), node->location);
  }

 private:
  Expr WorkOf(const Stmt& body, const AccessPattern& pattern) const {
    WorkEstimator estimator(host_);
    estimator.VisitStmt(body);
    return estimator.work * (1 + std::min(pattern.operations / kLightBody, 15));
  }

  // Partial results in tasks, then their combination.
  Stmt LaunchReduce(const ReduceNode& reduce) {
    const Fold& fold = reduce.fold;
    if (!Nest::Of(fold).IsWorthSpreading() || !host_.HostCanEvaluate(fold.axes[0])) {
      return VisitStmt(Stmt(&reduce));
    }
    const Expr work = WorkOf(NestFold(fold, 1).body, AccessPattern(Stmt(&reduce), analyzer_));
    const Expr length = analyzer_.Simplify(Max(2 * kTaskWork / work, 1));
    if (analyzer_.CanProve(ExtentOf(fold.axes[0]) <= length)) return VisitStmt(Stmt(&reduce));
    std::vector<Stmt> stmts = Statements(SplitReduce(fold, length, reduce.location));
    for (Stmt& stmt : stmts) {
      if (const auto* pieces = stmt.As<ForNode>()) {
        Axis tasks = pieces->axis;
        tasks.binding = Binding::kGroupX;
        stmt = MakeFor(std::move(tasks), true, VisitStmt(pieces->body), reduce.location);
      } else {
        stmt = VisitStmt(stmt);
      }
    }
    return MakeBlock(std::move(stmts));
  }

  // Whether the lanes belong to the loops inside the body rather than to the nest's own.
  bool PrefersInnerLanes(const Nest& nest, const AccessPattern& pattern, int lanes) const {
    if (pattern.resists_lanes || lanes == 1) return true;
    const bool is_contiguous = pattern.IsContiguousAlong(BestLaneLoop(nest, pattern, lanes));
    for (const Nest& inner : InnerNests(nest.body)) {
      const bool has_dense_loop = pattern.IsContiguousAlong(BestLaneLoop(inner, pattern, lanes));
      if (has_dense_loop && !is_contiguous) return true;
    }
    return false;
  }

  // Returns how many of the innermost loops now make up a tile.
  size_t AddLanes(Nest& nest, const AccessPattern& original) {
    int lanes = NativeLanes(original, host_.target());
    if (PrefersInnerLanes(nest, original, lanes)) {
      nest.body = VisitStmt(nest.body);
      return 0;
    }
    CollapseInnermost(nest, analyzer_, lanes);
    const AccessPattern pattern(nest.Build(), analyzer_);
    const Var best = BestLaneLoop(nest, pattern, lanes);
    lanes = FitLanes(lanes, nest.AxisOf(best));
    if (lanes == 1) return 0;
    const Var across = TransposedLoop(nest, pattern, best);
    nest.MoveInnermost(best);

    if (HasCountedLoop(nest.body) && pattern.IsContiguousAlong(best) &&
        pattern.operations <= kLightBody && !ConstantExtent(nest.AxisOf(best))) {
      const Var tile = nest.Split(best, MakeIndex(int64_t{lanes} * kVectorsInFlight)).second;
      const auto [vector, lane] = nest.Split(tile, MakeIndex(lanes));
      nest.Bind(vector, Binding::kUnrolled);
      nest.Bind(lane, Binding::kVectorized);
      return 2;
    }
    const Var lane = nest.Split(best, MakeIndex(lanes)).second;
    nest.Bind(lane, Binding::kVectorized);
    if (!across) return 1;
    // A square tile uses each cache line that it gathers from whole.
    nest.MoveInnermost(nest.Split(across, MakeIndex(lanes)).second);
    nest.MoveInnermost(lane);
    return 2;
  }

  // A loop along which an access that is scattered along `lanes` is dense.
  static Var TransposedLoop(const Nest& nest, const AccessPattern& pattern, const Var& lanes) {
    for (const AccessPattern::Access& access : pattern.accesses) {
      if (access.StepOf(lanes) != Step::kScattered || HasCountedLoop(nest.body)) continue;
      for (const Var& var : nest.vars()) {
        if (access.StepOf(var) == Step::kDense) return var;
      }
    }
    return {};
  }

  // A task is a piece of a long row, or several short rows.
  void AddTasks(Nest& nest, size_t outer_loops, Expr work) {
    for (size_t i = outer_loops; i < nest.loops.size(); ++i) work = work * nest.loops[i].axis.end;
    std::vector<Var> rows = nest.vars();
    rows.resize(outer_loops);
    const Var column = rows.back();
    rows.pop_back();
    const Expr row_work = work * Min(TripsOf(nest.AxisOf(column)), kTaskWork);
    Var tasks = nest.Chunk(column, analyzer_.Simplify(Max(kTaskWork / work, 1)));
    if (!rows.empty()) {
      const Var row = nest.Fuse(rows);
      const Var row_chunk = nest.Chunk(row, analyzer_.Simplify(Max(kTaskWork / row_work, 1)));
      nest.Reorder({tasks, row});
      tasks = nest.Fuse({row_chunk, tasks});
    }
    nest.Bind(tasks, Binding::kGroupX);
  }

  HostMutator& host_;
  Analyzer& analyzer_;
};

}  // namespace

Stmt ScheduleForTasks(const Stmt& stmt, HostMutator& host, bool may_split) {
  return TaskRules(host).Launch(stmt, may_split);
}

}  // namespace codegen
