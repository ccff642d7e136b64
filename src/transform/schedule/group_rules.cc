// The default schedule for GPUs: neighbouring threads touch neighbouring memory.

#include <algorithm>
#include <tuple>

#include "codegen/ir/make.h"
#include "ir/substitute.h"
#include "transform/rewrite/folds.h"
#include "transform/schedule/contraction.h"
#include "transform/schedule/group_threads.h"
#include "transform/schedule/rules.h"
#include "transform/schedule/staging.h"

namespace codegen {
namespace {

// About as many as a large GPU holds at once.
constexpr int64_t kDeviceThreads = 1 << 18;
// A shorter row leaves most of a group idle, so one thread takes all of it.
constexpr int64_t kShortestSharedRow = 64;

// A short loop over channels that lie side by side in a load. One thread should take them all.
Var InterleavedLoop(const Nest& nest, const AccessPattern& pattern, const Var& along) {
  constexpr int64_t kMostChannels = 4;
  for (const Var& var : nest.vars()) {
    const auto interleaves = [&](const AccessPattern::Access& access) {
      return !access.is_store && access.StepOf(var) == Step::kDense &&
             access.StepOf(along) == Step::kShort;
    };
    if (ConstantExtent(nest.AxisOf(var)).value_or(INT64_MAX) <= kMostChannels &&
        !pattern.resists_lanes && std::ranges::any_of(pattern.accesses, interleaves)) {
      return var;
    }
  }
  return {};
}

// Threads that move little and compute little cannot keep the memory busy with one point each.
int64_t RoundsToHideLatency(const AccessPattern& pattern, const Var& along, int lanes) {
  constexpr int kEnoughBytes = 32;
  constexpr int kEnoughOperations = 32;
  int bytes = 0;
  for (const AccessPattern::Access& access : pattern.accesses) {
    if (access.StepOf(along) != Step::kNone) bytes += access.buffer->type.bytes() * lanes;
  }
  if (pattern.operations >= kEnoughOperations || pattern.resists_lanes) return 1;
  return bytes >= kEnoughBytes ? 1 : 2 * bytes >= kEnoughBytes ? 2 : 4;
}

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
    return SpreadOverThreads(stmt, host_, is_aligned, threads);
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

  // Gives a thread `usual_rounds` points of the outer loops. The last `inner_loops` stay inside it.
  Stmt ThreadPerPoint(Nest nest, size_t inner_loops = 0, int64_t usual_rounds = 1) {
    std::vector<Var> outer = nest.vars();
    outer.resize(outer.size() - inner_loops);
    const Var points = nest.Fuse(outer);
    const Expr count = analyzer_.Simplify(ExtentOf(nest.AxisOf(points)));
    auto [group, thread] = nest.Split(points, MakeIndex(GroupSizeFor(count, host_)));
    const bool fills_a_device = AsInt(count).value_or(INT64_MAX) >= kDeviceThreads * usual_rounds;
    const int64_t rounds =
        host_.settings().Get(Setting::kThreadRounds, fills_a_device ? usual_rounds : 1);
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
    const Var channels = InterleavedLoop(nest, pattern, best);
    nest.MoveInnermost(best);

    const int lanes = LanesAlong(best, pattern, target_);
    const auto spread = [&](int lanes) {
      Nest split = nest;
      std::vector<Var> inner;
      if (channels) split.Bind(inner.emplace_back(channels), Binding::kUnrolled);
      if (lanes > 1) {
        split.Bind(inner.emplace_back(split.Split(best, MakeIndex(lanes)).second),
                   Binding::kVectorized);
      }
      for (const Var& var : inner) split.MoveInnermost(var);
      const int64_t rounds = channels ? 1 : RoundsToHideLatency(pattern, best, lanes);
      return ThreadPerPoint(std::move(split), inner.size(), rounds);
    };
    const auto scalar = [&] { return spread(1); };
    const auto vectors = [&] { return spread(lanes); };
    if (lanes == 1) return scalar();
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
    return is_tight ? GroupPerPoint(std::move(grid), /*is_aligned=*/false, square * square / 8)
                    : Stmt();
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
    const int64_t most_pieces = host_.settings().Get(Setting::kReducePieces, 4096);
    Nest nest = Nest::Of(reduce.fold);
    if (!nest.IsWorthSpreading() || !nest.IsRectangular() || !host_.HostCanEvaluate(nest.Size()) ||
        analyzer_.CanProve(nest.Size() <= kShortestPiece)) {
      return InOneGroup(Stmt(&reduce));
    }
    const Expr size = nest.Size();
    const Expr units = CeilDiv(size, MakeIndex(kShortestPiece * most_pieces));
    const Var fused = nest.Fuse(nest.vars());
    const Expr length = analyzer_.Simplify(Max(units, 1) * kShortestPiece);
    const Fold whole = nest.BuildFold(reduce.fold);
    const int lanes = LanesAlong(fused, AccessPattern(MakeReduce(whole), analyzer_), target_);
    std::vector<Stmt> stmts = Statements(SplitReduce(whole, length, reduce.location));
    for (Stmt& stmt : stmts) {
      if (stmt->kind != StmtKind::kFor) {
        stmt = InOneGroup(stmt, /*is_aligned=*/false, 4 * kGroupSize);
        continue;
      }
      // The same rule finds a quicker way through pieces that it knows to be whole vectors.
      const auto pieces = [&] {
        return GroupPerPoint(LaunchableNest(stmt, host_), /*is_aligned=*/true);
      };
      stmt = Choose(Eq(size % lanes, 0), pieces, pieces);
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
