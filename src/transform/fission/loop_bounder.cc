#include "transform/fission/loop_bounder.h"

#include <algorithm>

#include "codegen/ir/make.h"
#include "ir/substitute.h"
#include "transform/fission/fold_passes.h"
#include "transform/lower/host.h"
#include "transform/passes.h"
#include "transform/rewrite/folds.h"

namespace codegen {
namespace {

// Lanes that run in turn, and those that diverge, draw on one budget.
constexpr int64_t kHeadroom = 8;
// A statement that takes no more than this part of the budget is left as it is.
constexpr int64_t kShortShare = 16;

// A reduce up to this long is not worth a second pass.
constexpr int64_t kShortReduce = 256;
// Iterations that keep a device busy, and those that the first pass of a tree aims for.
constexpr int64_t kEnoughIterations = int64_t{1} << 14;
constexpr int64_t kTreeIterations = int64_t{1} << 18;
constexpr int64_t kShortestPiece = 32;

bool IsConstant(const Expr& expr) { return AsInt(expr).has_value(); }

}  // namespace

LoopBounder::LoopBounder(Fission& fission, const Target& target, bool spreads_reduces,
                         StageRewrite next)
    : fission_(fission),
      outer_(fission.outer()),
      budget_((target.max_loop_trips + kHeadroom - 1) / kHeadroom),
      spreads_reduces_(spreads_reduces),
      next_(std::move(next)),
      cut_([this](const Stage& stage) { return Cut(stage); }) {}

Stmt LoopBounder::Bound(const Stage& whole) {
  const Stage stage = fission_.AbsorbAll(whole);
  const std::vector<Stmt> stmts = Statements(stage.body);
  if (std::ranges::none_of(stmts, [&](const Stmt& stmt) { return MayBeLong(stmt, stage); })) {
    return next_(stage);
  }
  Expr is_short = budget_ > 0 ? Cost(stage.body, stage, stage.axes) <= budget_ : MakeBool(true);
  for (const Stmt& stmt : stmts) {
    const Expr terms = spreads_reduces_ ? TermsOf(stmt, stage) : Expr();
    if (!terms) continue;
    const Expr iterations = ProductOf(stage.Extents());
    is_short =
        And(is_short, Or(terms <= Max(iterations, kShortReduce), iterations >= kEnoughIterations));
  }
  return outer_.Branch(is_short, [&] { return next_(stage); }, [&] { return Cut(stage); });
}

Expr LoopBounder::Cost(const Stmt& stmt, const Stage& stage, std::vector<Axis> axes) {
  if (const auto* loop = stmt.As<ForNode>()) return LoopCost({loop->axis}, loop->body, stage, axes);
  if (const auto* reduce = stmt.As<ReduceNode>()) {
    return LoopCost(reduce->fold.axes, reduce->fold.body, stage, axes);
  }
  if (const auto* scan = stmt.As<ScanNode>()) {
    return LoopCost(scan->fold.axes, MakeBlock({scan->fold.body, scan->consumer}), stage, axes);
  }
  if (const auto* loop = stmt.As<WhileNode>()) return Cost(loop->body, stage, axes) + 2;
  std::vector<Stmt> parts;
  if (const auto* block = stmt.As<BlockNode>()) parts = block->stmts;
  if (const auto* branch = stmt.As<IfNode>()) parts = {branch->then_body, branch->else_body};
  Expr total = MakeIndex(0);
  for (const Stmt& part : parts) {
    const Expr cost = Cost(part, stage, axes);
    if (AsInt(cost) != 0) total = outer_.analyzer().Simplify(total + cost);
  }
  return total;
}

Expr LoopBounder::LoopCost(std::vector<Axis> loops, const Stmt& body, const Stage& stage,
                           std::vector<Axis> axes) {
  if (loops.empty()) return Cost(body, stage, std::move(axes));
  const Axis axis = stage.Resolve(loops.front());
  loops.erase(loops.begin());
  const Expr trips = outer_.MaxTrips(axis, axes);
  const Axis hull{axis.var, outer_.LowerBound(axis.begin, axes), outer_.UpperBound(axis.end, axes)};
  if (hull.begin && hull.end) axes.push_back(hull);
  const Expr inner = LoopCost(std::move(loops), body, stage, std::move(axes));
  if (!trips) return inner + 2;
  // Saturation keeps a product of extents from overflowing.
  const Expr cost = AsInt(inner) == 0 ? trips : Min(trips, budget_) * (Min(inner, budget_) + 1);
  return outer_.analyzer().Simplify(cost + 1);
}

Expr LoopBounder::BodyCost(const std::vector<Axis>& loops, const Stmt& body, const Stage& stage) {
  if (budget_ == 0) return MakeIndex(0);
  std::vector<Axis> axes = stage.axes;
  for (const Axis& written : loops) {
    const Axis axis = stage.Resolve(written);
    const Axis hull{axis.var, outer_.LowerBound(axis.begin, axes),
                    outer_.UpperBound(axis.end, axes)};
    if (hull.begin && hull.end) axes.push_back(hull);
  }
  return Cost(body, stage, std::move(axes));
}

Expr LoopBounder::TermsOf(const Stmt& stmt, const Stage& stage) {
  const auto* reduce = stmt.As<ReduceNode>();
  const auto sizes = reduce != nullptr ? SizesOf(reduce->fold, stage, outer_) : std::nullopt;
  return sizes ? ProductOf(*sizes) : Expr();
}

bool LoopBounder::MayBeLong(const Stmt& stmt, const Stage& stage) {
  Analyzer& analyzer = outer_.analyzer();
  const Expr terms = spreads_reduces_ ? TermsOf(stmt, stage) : Expr();
  if (terms && !analyzer.CanProve(terms <= kShortReduce)) return true;
  if (budget_ == 0) return false;
  const Expr cost = Cost(stmt, stage, stage.axes);
  if (IsConstant(cost)) return AsInt(cost) > std::max(budget_ / kShortShare, 2 * kShortestPiece);
  return !analyzer.CanProve(cost <= std::max(budget_ / kShortShare, 2 * kShortestPiece));
}

// Each long statement starts a part, and only a reduce shares its part with what follows.
Stmt LoopBounder::Cut(const Stage& whole) {
  const Stage stage = fission_.AbsorbAll(whole);
  std::vector<std::vector<Stmt>> runs = {{}};
  for (const Stmt& stmt : Statements(stage.body)) {
    const bool is_long = MayBeLong(stmt, stage) || HasParallelWork(stmt);
    if (is_long) runs.emplace_back();
    runs.back().push_back(stmt);
    if (is_long && stmt->kind != StmtKind::kReduce) runs.emplace_back();
  }
  std::vector<Stmt> parts;
  for (std::vector<Stmt>& run : runs) {
    if (!run.empty()) parts.push_back(MakeBlock(std::move(run)));
  }
  return fission_.Distribute(stage, parts,
                             [&](const Stage& piece) { return CutFirstStatement(piece); });
}

Stmt LoopBounder::CutFirstStatement(const Stage& stage) {
  const std::vector<Stmt> stmts = Statements(stage.body);
  const Stmt& first = stmts.front();
  if (!MayBeLong(first, stage) && !HasParallelWork(first)) {
    // Uniform definitions that have just moved out may have given a later loop its bound.
    const bool is_done =
        std::ranges::none_of(stmts, [&](const Stmt& stmt) { return MayBeLong(stmt, stage); });
    return is_done ? next_(stage) : Cut(stage);
  }
  if (const auto* reduce = first.As<ReduceNode>()) {
    return CutReduce(stage, *reduce, MakeBlock({stmts.begin() + 1, stmts.end()}));
  }
  if (stmts.size() > 1) return Cut(stage);
  if (const auto* branch = first.As<IfNode>()) return fission_.SplitBranches(stage, *branch, cut_);
  std::optional<Stage> wider;
  if (const auto* scan = first.As<ScanNode>()) wider = fission_.Expand(stage, *scan);
  if (const auto* loop = first.As<ForNode>()) {
    if (loop->parallel) wider = fission_.Absorb(stage, *loop);
    if (!wider) return CutSerialLoop(stage, *loop);
  }
  return wider ? Cut(*wider) : next_(stage);
}

Stmt LoopBounder::CutSerialLoop(const Stage& stage, const ForNode& loop) {
  const Axis& axis = loop.axis;
  const Expr trips = outer_.MaxTrips(stage.Resolve(axis), stage.axes);
  if (!trips || budget_ == 0) return next_(stage);
  if (HasParallelWork(loop.body)) {
    if (Stmt outside = fission_.Interchange(stage, loop, cut_)) return outside;
  }
  const Expr cost = BodyCost({axis}, loop.body, stage);
  return outer_.Branch(
      cost < budget_, [&] { return RunInChunks(stage, loop, trips, cost); },
      [&] {
        const Stmt outside = fission_.Interchange(stage, loop, cut_);
        return outside ? outside : RunInChunks(stage, loop, trips, cost);
      });
}

Stmt LoopBounder::RunInChunks(const Stage& stage, const ForNode& loop, const Expr& trips,
                              const Expr& cost) {
  Axis axis = loop.axis;
  if (!fission_.IsStable(axis.begin, loop.body) || !fission_.IsStable(axis.end, loop.body)) {
    std::vector<Stmt> bounds;
    axis.begin = NameValue(axis.begin, "first", bounds);
    axis.end = NameValue(axis.end, "last", bounds);
    const Stmt named = MakeFor(axis, false, loop.body, loop.location);
    return fission_.Distribute(stage, {MakeBlock(bounds), named}, [&](const Stage& piece) {
      const auto* inner = piece.body.As<ForNode>();
      return inner != nullptr ? RunInChunks(piece, *inner, trips, cost) : next_(piece);
    });
  }
  const OuterScope::Scope scope(outer_);
  std::vector<Stmt> stmts;
  const Expr length = outer_.Name(Max(budget_ / (cost + 1), 1), "chunk_length", stmts);
  const Axis chunk = MakeAxis("chunk", CeilDiv(trips, length));
  outer_.EnterAxis(chunk);
  const Expr begin = axis.begin + chunk.var * length;
  Stage inner = stage.WithBody(
      MakeFor({axis.var, begin, Min(axis.end, begin + length)}, false, loop.body, loop.location));
  // A serial loop stays on the host only around parallel work.
  if (inner.axes.empty()) inner.axes = {MakeAxis("once", MakeIndex(1))};
  stmts.push_back(MakeFor(chunk, false, next_(inner), loop.location));
  return MakeBlock(std::move(stmts));
}

// A multiple of four, so that the pieces of a texel read the terms of a texel.
Expr LoopBounder::ChoosePieces(const Stage& stage, const Expr& terms, const Expr& cost) {
  const Expr iterations = Max(ProductOf(stage.Extents()), 1);
  Expr pieces = Min(terms / kShortestPiece, kTreeIterations / iterations);
  if (!spreads_reduces_) pieces = MakeIndex(0);
  if (budget_ > 0) pieces = Max(pieces, terms / Max(budget_ / (cost + 1), 1));
  return pieces / 4 + 1;
}

Stmt LoopBounder::CutReduce(const Stage& stage, const ReduceNode& reduce, const Stmt& rest) {
  const Fold& fold = reduce.fold;
  const std::optional<std::vector<Expr>> sizes = SizesOf(fold, stage, outer_);
  if (!sizes) return next_(stage);
  const Expr cost = BodyCost(fold.axes, fold.body, stage);
  const auto as_tree = [&] {
    const OuterScope::Scope scope(outer_);
    const Expr terms = outer_.analyzer().Simplify(ProductOf(*sizes));
    std::vector<Stmt> stmts = {outer_.CheckCountable(terms, "a reduce", reduce.location)};
    const Expr pieces = outer_.Name(ChoosePieces(stage, terms, cost), "quads", stmts) * 4;
    const Stmt tree = ExpandReduce(FuseAxes(fold, *sizes, outer_), terms, pieces, outer_);
    stmts.push_back(fission_.Spread(stage.WithBody(MakeBlock({tree, rest})), next_));
    return MakeBlock(std::move(stmts));
  };
  return outer_.Branch(cost <= budget_ / kShortShare, as_tree, [&] {
    std::vector<Stmt> stmts;
    const Fold stored = StoreTerms(fold, *sizes, stmts);
    stmts.insert(stmts.end(), {MakeReduce(stored, reduce.location), rest});
    return Cut(stage.WithBody(MakeBlock(std::move(stmts))));
  });
}

LoweredFunc BoundLoops(const LoweredFunc& func, const PassContext& context) {
  if (context.target.max_loop_trips == 0) return func;
  OuterScope outer(func, context.index_bits);
  Fission fission(outer);
  LoopBounder bounder(fission, context.target, /*spreads_reduces=*/false, &Stage::ToStmt);
  const auto bound = [&](const Stage& stage) {
    // What is scheduled by hand is left to the probe.
    if (HasLaunchBinding(stage.body)) return stage.ToStmt();
    try {
      return bounder.Bound(stage);
    } catch (const UnsupportedError&) {
      return stage.ToStmt();
    }
  };
  return func.WithBody(fission.RewriteWork(InlineIndexDefinitions(func.body), bound));
}

}  // namespace codegen
