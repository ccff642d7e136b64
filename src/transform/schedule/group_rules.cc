// The default schedule for GPUs: neighbouring threads touch neighbouring memory.

#include <algorithm>
#include <bit>
#include <tuple>

#include "codegen/ir/make.h"
#include "ir/substitute.h"
#include "transform/rewrite/folds.h"
#include "transform/schedule/contraction.h"
#include "transform/schedule/group_rounds.h"
#include "transform/schedule/rules.h"
#include "transform/schedule/staging.h"

namespace codegen {
namespace {

constexpr int64_t kGroupSize = 256;
// A shorter row leaves most of a group idle, so one thread takes all of it.
constexpr int64_t kShortestSharedRow = 64;
// The vectors of a row that a thread loads at a time.
constexpr int64_t kRowRounds = 4;

int64_t GroupSizeFor(const Expr& points, const HostMutator& host, int64_t usual = kGroupSize) {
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

// The elements that one thread should move at a time along `var`.
int LanesAlong(const Var& var, const AccessPattern& pattern, const Target& target) {
  const bool has_narrow_store = std::ranges::any_of(pattern.accesses, [](const auto& access) {
    return access.is_store && access.buffer->type.bytes() < 4;
  });
  const bool pays =
      pattern.StoresAreDenseAlong(var) && (has_narrow_store || pattern.IsContiguousAlong(var));
  return pays ? WidestLanes(pattern, target) : 1;
}

// Spreads the parallel loops and reduces of one group's work over its threads.
class ThreadSpreader : public IRMutator {
 public:
  // With `is_aligned`, the loops are known to start at whole vectors.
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

class GroupRules {
 public:
  GroupRules(HostMutator& host, bool may_split)
      : host_(host), analyzer_(host.analyzer()), target_(host.target()), may_split_(may_split) {}

  Stmt Launch(const Stmt& stmt, int scan_levels = 2) {
    if (const auto* reduce = stmt.As<ReduceNode>(); reduce != nullptr && may_split_) {
      return LaunchReduce(*reduce);
    }
    if (const auto* scan = stmt.As<ScanNode>(); scan != nullptr && may_split_) {
      return LaunchScan(*scan, scan_levels);
    }
    Nest nest = LaunchableNest(stmt, host_);
    if (nest.loops.empty()) return InOneGroup(stmt);
    const AccessPattern pattern(nest.Build(), analyzer_);
    if (const std::optional<Contraction> contraction = FindContraction(nest, pattern)) {
      if (Stmt tiled = TileContraction(nest, *contraction)) return tiled;
    }
    return HasInnerLoop(nest.body) ? LaunchRows(nest, pattern) : LaunchMap(std::move(nest));
  }

 private:
  Stmt InOneGroup(const Stmt& stmt, bool is_aligned = false, int64_t threads = kGroupSize) {
    return ThreadSpreader(host_, is_aligned, threads).VisitStmt(stmt);
  }

  // Chooses between two schedules at launch, or takes `general` if that cannot be done.
  template <typename Special, typename General>
  Stmt Choose(const Expr& condition, const Special& special, const General& general) {
    if (analyzer_.CanProve(condition)) return special();
    if (!may_split_ || !host_.HostCanEvaluate(condition) || analyzer_.CanProve(Not(condition))) {
      return general();
    }
    const auto knowing = [&](const Expr& fact) {
      const Analyzer::Scope scope(analyzer_);
      analyzer_.Assume(fact);
      return Clone(special());
    };
    return MakeIf(analyzer_.Simplify(condition), knowing(condition), general());
  }

  // Gives each point of the outer loops a thread. The last `inner_loops` stay inside it.
  Stmt ThreadPerPoint(Nest nest, size_t inner_loops = 0) {
    std::vector<Var> outer = nest.vars();
    outer.resize(outer.size() - inner_loops);
    const Var points = nest.Fuse(outer);
    const int64_t threads = GroupSizeFor(analyzer_.Simplify(ExtentOf(nest.AxisOf(points))), host_);
    auto [group, thread] = nest.Split(points, MakeIndex(threads));
    const int64_t rounds = host_.settings().Get(Setting::kThreadRounds, 1);
    if (rounds > 1 && !HasInnerLoop(nest.body)) {
      Var round;
      std::tie(group, round) = nest.Split(group, MakeIndex(rounds));
      nest.Reorder({thread, round});
      nest.Bind(round, Binding::kUnrolled);
    }
    nest.Bind(group, Binding::kGroupX);
    nest.Bind(thread, Binding::kThreadX);
    return nest.Build();
  }

  Stmt GroupPerPoint(Nest nest, bool is_aligned = false, int64_t threads = kGroupSize) {
    nest.Bind(nest.Fuse(nest.vars()), Binding::kGroupX);
    nest.body = InOneGroup(nest.body, is_aligned, threads);
    return nest.Build();
  }

  // A nest with no loops in its body.
  Stmt LaunchMap(Nest nest) {
    CollapseInnermost(nest, analyzer_, 32);
    const AccessPattern pattern(nest.Build(), analyzer_);
    const Var best = BestLaneLoop(nest, pattern, 32);
    if (Stmt tiled = TileTranspose(nest, pattern, best)) return tiled;
    nest.MoveInnermost(best);

    const int lanes = LanesAlong(best, pattern, target_);
    const auto scalar = [&] { return ThreadPerPoint(nest); };
    if (lanes == 1) return scalar();
    const auto vectors = [&] {
      Nest split = nest;
      split.Bind(split.Split(best, MakeIndex(lanes)).second, Binding::kVectorized);
      return ThreadPerPoint(std::move(split), 1);
    };
    // Rows start at a whole vector only if their length is one. A single row always does.
    if (nest.loops.size() == 1) return vectors();
    return Choose(Eq(ExtentOf(nest.AxisOf(best)) % lanes, 0), vectors, scalar);
  }

  // Passes a square tile through shared memory, so that both its load and its store coalesce.
  Stmt TileTranspose(Nest nest, const AccessPattern& pattern, const Var& columns) {
    const auto is_long = [&](const Var& var) {
      return ConstantExtent(nest.AxisOf(var)).value_or(INT64_MAX) >= 16;
    };
    for (const AccessPattern::Access& access : pattern.accesses) {
      const auto is_other = [&](const auto& other) {
        return &other != &access && other.buffer == access.buffer;
      };
      if (access.is_store || access.StepOf(columns) != Step::kScattered || !is_long(columns) ||
          std::any_of(pattern.accesses.begin(), pattern.accesses.end(), is_other)) {
        continue;
      }
      for (const Var& rows : nest.vars()) {
        if (access.StepOf(rows) != Step::kDense || !is_long(rows)) continue;
        return StageSquareTile(std::move(nest), access.buffer, rows, columns);
      }
    }
    return {};
  }

  Stmt StageSquareTile(Nest nest, const Buffer& buffer, const Var& rows, const Var& columns) {
    const int64_t square = host_.settings().Get(Setting::kSharedSquare, 32);
    const Var row = nest.Split(rows, MakeIndex(square)).second;
    const Var column = nest.Split(columns, MakeIndex(square)).second;
    nest.MoveInnermost(row);
    nest.MoveInnermost(column);
    Nest tile = nest;
    tile.loops.erase(tile.loops.begin(), tile.loops.end() - 2);
    Nest grid;
    grid.loops.assign(nest.loops.begin(), nest.loops.end() - 2);
    try {
      // One element of padding puts a column's elements in different banks.
      grid.body = StageBox(tile.Build(), buffer, analyzer_, /*padding=*/1);
    } catch (const Error&) {
      return {};
    }
    Expr elements = MakeIndex(1);
    const Stmt alloc = Statements(grid.body)[0];
    for (const Expr& side : alloc.As<AllocNode>()->buffer->shape) elements = elements * side;
    const bool is_tight = analyzer_.CanProve(elements <= 2 * square * square);
    return is_tight ? GroupPerPoint(std::move(grid)) : Stmt();
  }

  // A nest with loops in its body: long ones get a group each.
  Stmt LaunchRows(const Nest& nest, const AccessPattern& pattern) {
    const auto threads = [&] {
      Nest ordered = nest;
      ordered.MoveInnermost(BestLaneLoop(nest, pattern, 32));
      return ThreadPerPoint(std::move(ordered));
    };
    const std::vector<Nest> inner = InnerNests(nest.body);
    if (inner.empty() || !inner[0].IsRectangular() || Contains(nest.body, StmtKind::kScan)) {
      return threads();
    }
    const Expr length = nest.Resolve(inner[0].Size());
    const bool runs_along_memory = pattern.IsContiguousAlong(BestLaneLoop(inner[0], pattern, 32)) &&
                                   !pattern.IsContiguousAlong(BestLaneLoop(nest, pattern, 32));
    Expr is_long = length >= kShortestSharedRow;
    // Otherwise sharing a row costs coalescing, which pays only when there are few rows.
    if (!runs_along_memory) is_long = And(length >= 16 * kShortestSharedRow, length > nest.Size());
    const auto groups = [&] {
      const int lanes = runs_along_memory ? WidestLanes(pattern, target_) : 1;
      const auto scalars = [&] { return GroupPerPoint(nest); };
      if (lanes == 1 || inner[0].loops.size() > 1) return scalars();
      // A thread that holds its share of a row in registers reads it from memory once.
      const auto within = [&](int64_t threads, const auto& otherwise) {
        return Choose(
            length <= threads * lanes * kRowRounds,
            [&] { return GroupPerPoint(nest, /*is_aligned=*/true, threads); }, otherwise);
      };
      const auto long_rows = [&] { return GroupPerPoint(nest, /*is_aligned=*/true); };
      const auto vectors = [&] {
        return within(kGroupSize / 4, [&] { return within(kGroupSize, long_rows); });
      };
      return Choose(And(length >= lanes * kShortestSharedRow, Eq(length % lanes, 0)), vectors,
                    scalars);
    };
    return Choose(is_long, groups, threads);
  }

  // The largest tiles that still leave enough groups to fill a device. Null if tiles do not apply.
  Stmt TileContraction(Nest nest, Contraction contraction) {
    const RuleSettings& settings = host_.settings();
    const auto tile = [&](int64_t side) {
      return GroupTile{side, settings.Get(Setting::kStageDepth, 64 / side),
                       settings.Get(Setting::kStageBuffers, 2)};
    };
    constexpr int64_t kFewestLargeTiles = 200;
    // A thread of a tile runs more loop trips than the ones that were bounded.
    if (target_.max_loop_trips > 0 || target_.max_group_size < kTileThreads * kTileThreads)
      return {};
    contraction.columns = WidenColumns(nest, contraction, analyzer_);
    const Expr shorter_side = nest.Resolve(
        Min(ExtentOf(nest.AxisOf(contraction.rows)), ExtentOf(nest.AxisOf(contraction.columns))));
    if (analyzer_.CanProve(shorter_side < kTileThreads / 2)) return {};
    const std::optional<int64_t> given = settings.Find(Setting::kThreadSquare);
    const Stmt small = TileContractionForGroups(nest, contraction, tile(given.value_or(4)), host_);
    if (!small || given) return small;
    const int64_t side = 8 * kTileThreads;
    return Choose(
        And(shorter_side >= side, nest.Size() >= kFewestLargeTiles * side * side),
        [&] { return TileContractionForGroups(nest, contraction, tile(8), host_); },
        [&] { return Stmt(small); });
  }

  // Partial results from many groups, then one group for their combination.
  Stmt LaunchReduce(const ReduceNode& reduce) {
    constexpr int64_t kShortestPiece = 16 * kGroupSize;
    const int64_t most_pieces = host_.settings().Get(Setting::kReducePieces, 2048);
    Nest nest = Nest::Of(reduce.fold);
    if (!nest.IsWorthSpreading() || !nest.IsRectangular() || !host_.HostCanEvaluate(nest.Size()) ||
        analyzer_.CanProve(nest.Size() <= kShortestPiece)) {
      return InOneGroup(Stmt(&reduce));
    }
    const Expr units = CeilDiv(nest.Size(), MakeIndex(kShortestPiece * most_pieces));
    nest.Fuse(nest.vars());
    const Expr length = analyzer_.Simplify(Max(units, 1) * kShortestPiece);
    const Fold whole = nest.BuildFold(reduce.fold);
    std::vector<Stmt> stmts = Statements(SplitReduce(whole, length, reduce.location));
    for (Stmt& stmt : stmts) {
      const bool is_pieces = stmt->kind == StmtKind::kFor;
      stmt = is_pieces ? GroupPerPoint(LaunchableNest(stmt, host_), /*is_aligned=*/true)
                       : InOneGroup(stmt);
    }
    return MakeBlock(std::move(stmts));
  }

  Stmt LaunchScan(const ScanNode& scan, int levels) {
    constexpr int64_t kBlock = 128;
    const Axis& axis = scan.fold.axes[0];
    if (levels == 0 || !host_.HostCanEvaluate(axis) ||
        analyzer_.CanProve(ExtentOf(axis) <= kBlock)) {
      return Stmt(&scan);
    }
    std::vector<Stmt> stmts = Statements(SplitScan(scan, MakeIndex(kBlock)));
    for (Stmt& stmt : stmts) {
      if (stmt->kind == StmtKind::kFor) stmt = ThreadPerPoint(LaunchableNest(stmt, host_));
      if (stmt->kind == StmtKind::kScan) stmt = Launch(stmt, levels - 1);
    }
    return MakeBlock(std::move(stmts));
  }

  HostMutator& host_;
  Analyzer& analyzer_;
  const Target& target_;
  bool may_split_;
};

}  // namespace

Stmt ScheduleForWorkGroups(const Stmt& stmt, HostMutator& host, bool may_split) {
  return GroupRules(host, may_split).Launch(stmt);
}

}  // namespace codegen
