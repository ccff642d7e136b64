// The default schedule for CPUs: lanes along memory, and tasks of a worthwhile size.

#include "transform/schedule/task_rules.h"

#include <algorithm>
#include <bit>

#include "codegen/ir/make.h"
#include "ir/substitute.h"
#include "transform/rewrite/folds.h"
#include "transform/schedule/rules.h"

namespace codegen {
namespace {

// The work, in elements, that pays for handing a task to another thread.
constexpr int64_t kTaskWork = int64_t{1} << 15;
// Independent vectors that hide the latency of a loop-carried addition.
constexpr int kVectorsInFlight = 4;
// The side of a transposed tile, which must fit in registers.
constexpr int kMaxSquareSide = 16;

int FitLanes(int lanes, const Axis& axis) {
  const int64_t trips = std::clamp<int64_t>(ConstantExtent(axis).value_or(lanes), 1, lanes);
  return static_cast<int>(std::bit_ceil(static_cast<uint64_t>(trips)));
}

bool HasCountedLoop(const Stmt& body) {
  return Contains(body, StmtKind::kFor) || Contains(body, StmtKind::kReduce) ||
         Contains(body, StmtKind::kScan);
}

bool HasConditionalAccess(const Stmt& body) {
  bool found = Contains(body, StmtKind::kIf) || Contains(body, StmtKind::kWhile);
  ForEachExpr(
      body, [&](const Expr& expr) { found |= expr->kind == ExprKind::kIfExpr && expr->has_load; });
  return found;
}

// Unrolls the reduces over a small window of known size, or else over its last axis.
class WindowUnroller : public IRMutator {
 public:
  bool leaves_loops = false;

 protected:
  Stmt VisitStmt_(const ReduceNode* node) override {
    constexpr int64_t kMaxTaps = 9;
    Fold fold = node->fold;
    int64_t room = HasCountedLoop(fold.body) ? 0 : kMaxTaps;
    for (size_t i = fold.axes.size(); i-- > 0 && room > 0;) {
      room /= std::max<int64_t>(ConstantExtent(fold.axes[i]).value_or(room + 1), 1);
      if (room > 0) fold.axes[i].binding = Binding::kUnrolled;
    }
    leaves_loops |= room == 0;
    return MakeReduce(std::move(fold), node->location);
  }
};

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
  explicit TaskRules(HostMutator& host)
      : host_(host),
        analyzer_(host.analyzer()),
        task_work_(host.settings().Get(Setting::kTaskWork, kTaskWork)) {}

  Stmt Launch(const Stmt& stmt, bool may_split) {
    if (const auto* reduce = stmt.As<ReduceNode>(); reduce != nullptr && may_split) {
      return LaunchReduce(*reduce);
    }
    Nest nest = LaunchableNest(stmt, host_);
    if (nest.loops.empty()) return VisitStmt(stmt);
    const AccessPattern pattern(nest.Build(), analyzer_);
    if (Stmt tiled = AsProduct(nest, pattern, may_split)) return tiled;
    if (Nest grouped = nest; SplitAtDivisors(grouped)) {
      const AccessPattern within_groups(grouped.Build(), analyzer_);
      if (Stmt tiled = AsProduct(grouped, within_groups, may_split)) return tiled;
    }
    const Expr work = WorkOf(nest.body, pattern);
    const LaneTile tile = AddLanes(nest, pattern);
    if (tile.square_side > 0) {
      AddSquareTasks(nest, tile.square_side);
    } else {
      AddTasks(nest, nest.loops.size() - tile.loops, work);
    }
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
    if (std::optional<Fold> joined = JoinDenseAxes(fold)) {
      return VisitStmt(MakeReduce(std::move(*joined), node->location));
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
  // What AddLanes has made of the innermost loops.
  struct LaneTile {
    // How many of them a task must hold whole.
    size_t loops = 0;
    // If not 0, the last two loops count square tiles of this side.
    int square_side = 0;
  };

  Stmt AsProduct(const Nest& nest, const AccessPattern& pattern, bool may_split) {
    if (NativeLanes(pattern, host_.target()) == 1) return {};
    std::optional<Contraction> contraction = FindContraction(nest, pattern);
    if (!contraction) contraction = FindColumnFold(nest, pattern, analyzer_);
    const Stmt tiled =
        contraction ? TileProductForTasks(nest, *contraction, host_, may_split) : Stmt();
    return tiled && may_split ? UnlessOneColumn(nest, *contraction, tiled) : tiled;
  }

  // A product with a vector leaves tiles nearly empty, and does better with lanes along its reduce.
  Stmt UnlessOneColumn(Nest nest, const Contraction& contraction, const Stmt& tiled) {
    const Axis columns = nest.AxisOf(contraction.columns);
    if (!nest.Has(contraction.rows) || columns.end->kind != ExprKind::kVar ||
        AsInt(columns.begin) != 0) {
      return tiled;
    }
    const Expr is_single = Eq(columns.end, 1);
    const Analyzer::Scope scope(analyzer_);
    analyzer_.Assume(is_single);
    std::erase_if(nest.loops, [&](const auto& loop) { return loop.axis.var.SameAs(columns.var); });
    const Stmt column = Clone(nest.Build(), {{columns.var, MakeIndex(0)}});
    const Nest rows = LaunchableNest(column, host_);
    const AccessPattern pattern(column, analyzer_);
    if (!PrefersInnerLanes(rows, pattern, NativeLanes(pattern, host_.target()))) return tiled;
    return MakeIf(is_single, Launch(column, /*may_split=*/false), tiled);
  }

  // The fold with its last two axes as one, if it runs on through memory from row to row.
  std::optional<Fold> JoinDenseAxes(const Fold& fold) {
    Nest nest = Nest::Of(fold);
    if (fold.axes.size() < 2 || !nest.IsRectangular()) return std::nullopt;
    const Var joined = nest.Fuse({fold.axes[fold.axes.size() - 2].var, fold.axes.back().var});
    Fold result = nest.BuildFold(fold);
    const AccessPattern pattern(MakeReduce(result), analyzer_);
    if (!pattern.IsContiguousAlong(joined) || pattern.used_as_values.contains(joined.get())) {
      return std::nullopt;
    }
    return result;
  }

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
    const Expr length = analyzer_.Simplify(Max(2 * task_work_ / work, 1));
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

  LaneTile AddLanes(Nest& nest, const AccessPattern& original) {
    int lanes = NativeLanes(original, host_.target());
    if (PrefersInnerLanes(nest, original, lanes)) {
      nest.body = VisitStmt(KeepRepeatedValues(nest.body, host_));
      return {};
    }
    CollapseInnermost(nest, analyzer_, lanes);
    const AccessPattern pattern(nest.Build(), analyzer_);
    const Var best = BestLaneLoop(nest, pattern, lanes);
    lanes = FitLanes(lanes, nest.AxisOf(best));
    if (lanes == 1) return {};
    if (const Var across = TransposedLoop(nest, pattern, best)) {
      const int side = std::min(lanes, kMaxSquareSide);
      if (ConstantExtent(nest.AxisOf(across)).value_or(side) >= side) {
        const bool is_small = pattern.operations <= kLightBody && pattern.accesses.size() <= 4;
        AddSquares(nest, best, across, side, is_small && nest.conditions.empty());
        return {.square_side = side};
      }
    }
    nest.MoveInnermost(best);
    if (HasCountedLoop(nest.body) && pattern.IsContiguousAlong(best)) {
      return AddLanesAroundLoops(nest, pattern, best, lanes);
    }
    nest.Bind(nest.Split(best, MakeIndex(lanes)).second, Binding::kVectorized);
    return {.loops = 1};
  }

  // Several vectors at a time, since each alone would wait on its own accumulator.
  static LaneTile AddLanesAroundLoops(Nest& nest, const AccessPattern& pattern, const Var& best,
                                      int lanes) {
    constexpr int64_t kMaxUnrolledRow = 8;
    WindowUnroller windows;
    if (pattern.operations <= 4 * kLightBody) nest.body = windows.VisitStmt(nest.body);
    const bool is_straight = Contains(nest.body, StmtKind::kReduce) && !windows.leaves_loops &&
                             pattern.operations <= 4 * kLightBody;
    const std::optional<int64_t> trips = ConstantExtent(nest.AxisOf(best));
    const int64_t vectors = trips ? (*trips + lanes - 1) / lanes : INT32_MAX;
    const auto split = [&](int64_t count, bool jams) {
      const Var tile = nest.Split(best, MakeIndex(lanes * count)).second;
      const auto [vector, lane] = nest.Split(tile, MakeIndex(lanes));
      nest.Bind(vector, Binding::kUnrolled);
      nest.Bind(lane, Binding::kVectorized);
      nest.loops[nest.loops.size() - 2].parallel = jams;
      return LaneTile{.loops = 2};
    };
    if (pattern.used_as_values.contains(best.get())) {
      // In a row that is written out, the tests for padding become constant masks.
      if (vectors <= kMaxUnrolledRow && trips > 0) return split(vectors, /*jams=*/false);
    } else if (trips && *trips % lanes == 0) {
      // One wide vector shares the tests that are the same in every lane.
      int count = std::min(kVectorsInFlight, kMaxLanes / lanes);
      while (vectors % count != 0) --count;
      if (count > 1 || is_straight) {
        nest.Bind(nest.Split(best, MakeIndex(int64_t{lanes} * count)).second, Binding::kVectorized);
        return {.loops = 1};
      }
    }
    if (!is_straight && pattern.operations <= kLightBody && vectors >= kVectorsInFlight) {
      return split(kVectorsInFlight, /*jams=*/true);
    }
    nest.Bind(nest.Split(best, MakeIndex(lanes)).second, Binding::kVectorized);
    return {.loops = 1};
  }

  // A square tile uses each cache line that it touches whole. Unrolled, its gathers can become a
  // transposition in registers. The two loops go innermost, in their order, and count tiles.
  static void AddSquares(Nest& nest, const Var& along, const Var& across, int side, bool unrolls) {
    for (const Var& var : nest.vars()) {
      if (var.SameAs(along) || var.SameAs(across)) nest.MoveInnermost(var);
    }
    const Axis lane = MakeAxis(along->name + "_in", MakeIndex(side), Binding::kVectorized);
    Axis row = MakeAxis(across->name + "_in", MakeIndex(side));
    Substitution indices;
    Expr is_inside = MakeBool(true);
    Expr is_whole = MakeBool(true);
    for (size_t i = nest.loops.size() - 2; i < nest.loops.size(); ++i) {
      const Axis axis = nest.loops[i].axis;
      const Axis tiles = MakeAxis(axis.var->name + "_out", CeilDiv(TripsOf(axis), MakeIndex(side)));
      const Expr first = axis.begin + tiles.var * side;
      indices.emplace_back(axis.var, first + (axis.var.SameAs(along) ? lane.var : row.var));
      is_inside = And(is_inside, indices.back().second < axis.end);
      is_whole = And(is_whole, first + side <= axis.end);
      nest.loops[i].axis = tiles;
    }
    const Stmt inside = Substitute(nest.Inside(), indices);
    nest.lets.clear();
    nest.conditions.clear();
    nest.body = MakeParallel({row, lane}, MakeIf(is_inside, inside));
    if (!unrolls) return;
    row.binding = Binding::kUnrolled;
    nest.body = MakeIf(is_whole, Clone(MakeParallel({row, lane}, inside)), nest.body);
  }

  // A loop along which an access that is scattered along `lanes` is dense.
  static Var TransposedLoop(const Nest& nest, const AccessPattern& pattern, const Var& lanes) {
    if (HasCountedLoop(nest.body) || HasConditionalAccess(nest.body)) return {};
    for (const AccessPattern::Access& access : pattern.accesses) {
      if (access.StepOf(lanes) != Step::kScattered) continue;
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
    const Expr row_work = work * Min(TripsOf(nest.AxisOf(column)), task_work_);
    Var tasks = nest.Chunk(column, analyzer_.Simplify(Max(task_work_ / work, 1)));
    if (!rows.empty()) {
      const Var row = nest.Fuse(rows);
      const Var row_chunk = nest.Chunk(row, analyzer_.Simplify(Max(task_work_ / row_work, 1)));
      nest.Reorder({tasks, row});
      tasks = nest.Fuse({row_chunk, tasks});
    }
    nest.Bind(tasks, Binding::kGroupX);
  }

  // A task is a square of tiles, so that both sides of a transposition move runs of memory.
  void AddSquareTasks(Nest& nest, int side) {
    const int64_t task_side = host_.settings().Get(Setting::kTaskSquare, 128);
    std::vector<Var> tasks = nest.vars();
    const std::vector<Var> tiles(tasks.end() - 2, tasks.end());
    for (size_t i = 0; i < tiles.size(); ++i) {
      tasks[tasks.size() - 2 + i] = nest.Chunk(tiles[i], MakeIndex(task_side / side));
    }
    nest.Reorder({tasks.back(), tiles[0]});
    nest.Bind(nest.Fuse(tasks), Binding::kGroupX);
  }

  HostMutator& host_;
  Analyzer& analyzer_;
  int64_t task_work_;
};

}  // namespace

Stmt ScheduleForTasks(const Stmt& stmt, HostMutator& host, bool may_split) {
  return TaskRules(host).Launch(stmt, may_split);
}

Stmt ScheduleWithinTask(const Stmt& stmt, HostMutator& host) {
  return TaskRules(host).VisitStmt(stmt);
}

}  // namespace codegen
