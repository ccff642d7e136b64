#include "transform/fission/fold_passes.h"

#include "codegen/ir/make.h"
#include "ir/substitute.h"
#include "transform/combiner.h"
#include "transform/rewrite/folds.h"

namespace codegen {
namespace {

constexpr int kRadixBits = 4;
constexpr int64_t kRadix = 1 << kRadixBits;
// Enough for any number of blocks that fits in memory.
constexpr int64_t kMaxLevels = 8;
// Nodes in a term that is worth computing again for each later point of its block.
constexpr int64_t kMaxRepeatedSize = 32;

std::vector<Expr> ResultsOf(const Fold& fold) { return {fold.results.begin(), fold.results.end()}; }

std::vector<Expr> Position(const std::vector<Axis>& axes) {
  std::vector<Expr> position;
  position.reserve(axes.size());
  for (const Axis& axis : axes) {
    position.push_back(AsInt(axis.begin) == 0 ? Expr(axis.var) : axis.var - axis.begin);
  }
  return position;
}

// A new copy of the fold over `count` points from `first`, counted from the start of its axis.
Fold Stretch(const Fold& fold, const Expr& first, const Expr& count) {
  const Axis& whole = fold.axes[0];
  const Axis step = MakeAxis("step", count);
  Fold part = fold;
  part.axes.clear();
  part = Cloner({{whole.var, whole.begin + first + step.var}}).VisitFold(part);
  part.axes = {step};
  return part;
}

// Defines the results of a fold whose combiner may not commute.
Stmt FoldInOrder(const Fold& fold) {
  return fold.combiner.kind == CombinerKind::kCustom ? SerializeFold(fold) : MakeReduce(fold);
}

// Whether a term may be computed again while the consumer runs.
bool IsRepeatable(const ScanNode& scan, const OuterScope& outer) {
  int64_t size = 0;
  for (const Expr& value : scan.fold.values) size += value->size;
  const FreeUses uses = FindFreeUses(MakeScan(scan.fold, {}));
  return IsEmpty(scan.fold.body) && size <= kMaxRepeatedSize &&
         !outer.Overlaps(uses.reads, outer.RootsOf(FindFreeUses(scan.consumer).writes));
}

// Turns `totals` into running totals. At each level an element takes in 15 more, at a distance that
// grows 16-fold, so it comes to hold everything before it.
Stmt Accumulate(const Fold& fold, const TupleBuffer& totals, const Expr& count) {
  std::vector<Stmt> stmts;
  const TupleBuffer wider(fold, {count}, "_wider", stmts);
  const Axis level = MakeAxis("level", MakeIndex(kMaxLevels));
  const Var distance = MakeVar("distance");

  const Axis block = MakeAxis("block", count);
  const Expr reach = Min(block.var / distance, kRadix - 1);
  const Axis step = MakeAxis("step", reach + 1);
  const Fold window = WithNewResults({fold.combiner,
                                      {step},
                                      MakeBlock(),
                                      totals.Load({block.var - (reach - step.var) * distance}),
                                      fold.results});
  const Stmt widen = MakeFor(
      block, true, MakeBlock({FoldInOrder(window), wider.Store({block.var}, ResultsOf(window))}));
  const Axis copied = MakeAxis("block", count);
  const Stmt copy = MakeFor(copied, true, totals.Store({copied.var}, wider.Load({copied.var})));
  stmts.push_back(MakeFor(level, false,
                          MakeBlock({MakeLet(distance, 1 << (level.var * kRadixBits)),
                                     MakeIf(distance < count, MakeBlock({widen, copy}))})));
  return MakeBlock(std::move(stmts));
}

// Runs the consumer at each point, with the blocks before it joined to its own block so far.
Stmt Consume(const Fold& fold, const TupleBuffer& totals, const Expr& size, const Stmt& consumer) {
  const Axis& whole = fold.axes[0];
  const Axis point = MakeAxis(whole.var->name, size);
  const Expr block = point.var / kRadix;
  const Fold own = Stretch(fold, block * kRadix, point.var % kRadix + 1);
  std::vector<Stmt> stmts = {FoldInOrder(own)};
  std::vector<Expr> earlier = totals.Load({block - 1});
  const std::vector<Expr> identity = IdentityOf(fold);
  for (size_t i = 0; i < earlier.size(); ++i) {
    earlier[i] = NameValue(MakeIfExpr(block > 0, earlier[i], identity[i]), "earlier", stmts);
  }
  const std::vector<Expr> joined = Combine(fold.combiner, earlier, ResultsOf(own), stmts);
  stmts.push_back(DefineResults(fold, joined));
  const Expr at = AsInt(whole.begin) == 0 ? Expr(point.var) : whole.begin + point.var;
  stmts.push_back(Substitute(consumer, {{whole.var, at}}));
  return MakeFor(point, true, MakeBlock(std::move(stmts)), consumer->location);
}

// Folds `parts` in place until at most kRadix are left, and gives how many those are. At each level
// the first sixteenth take in the others.
Expr Narrow(const Fold& fold, const TupleBuffer& parts, const Expr& count, OuterScope& outer,
            std::vector<Stmt>& stmts) {
  if (outer.analyzer().CanProve(count <= kRadix)) return count;
  const Axis level = MakeAxis("level", MakeIndex(kMaxLevels));
  const Var before = MakeVar("before");
  const Var after = MakeVar("after");
  const auto left_after = [&](const Expr& levels) {
    return Max(((count - 1) >> (levels * kRadixBits)) + 1, kRadix);
  };
  const Axis part = MakeAxis("part", after);
  const Axis step = MakeAxis("step", MakeIndex(kRadix));
  const Expr at = part.var + step.var * after;
  const Fold window = GuardFold(
      WithNewResults({fold.combiner, {step}, MakeBlock(), parts.Load({at}), fold.results}),
      at < before);
  const Stmt narrow = MakeFor(
      part, true, MakeBlock({MakeReduce(window), parts.Store({part.var}, ResultsOf(window))}));
  stmts.push_back(MakeFor(
      level, false,
      MakeBlock({MakeLet(before, left_after(level.var)), MakeLet(after, left_after(level.var + 1)),
                 MakeIf(after < before, narrow)})));
  return Min(count, kRadix);
}

}  // namespace

Fold FuseAxes(const Fold& fold, const std::vector<Expr>& sizes, const OuterScope& outer) {
  if (fold.axes.size() == 1) return fold;
  const Axis term = MakeAxis("term", ProductOf(sizes));
  std::vector<Expr> digits(sizes.size());
  Expr rest = term.var;
  for (size_t i = sizes.size(); i-- > 0; rest = rest / sizes[i]) {
    digits[i] = i == 0 ? rest : rest % sizes[i];
  }
  // From the inside out, since a bound may be valid only for points of the axes before it.
  Fold fused = fold;
  for (size_t i = sizes.size(); i-- > 0;) {
    const Axis& axis = fold.axes[i];
    if (!outer.IsUniform(axis.begin) || !outer.IsUniform(axis.end)) {
      fused = GuardFold(fused, axis.var < axis.end);
    }
    fused.body = MakeBlock({MakeLet(axis.var, axis.begin + digits[i]), fused.body});
  }
  fused.axes = {term};
  return fused;
}

Stmt ExpandReduce(const Fold& fold, const Expr& size, const Expr& pieces, OuterScope& outer) {
  std::vector<Stmt> stmts;
  const Axis& whole = fold.axes[0];
  const Expr begin = whole.begin.is_pure() ? whole.begin : NameValue(whole.begin, "first", stmts);
  const Expr end = whole.end.is_pure() ? whole.end : NameValue(whole.end, "last", stmts);
  const Var steps = MakeVar("steps");
  stmts.push_back(MakeLet(steps, CeilDiv(size, pieces)));
  const TupleBuffer parts(fold, {pieces}, "_parts", stmts);

  const Axis piece = MakeAxis("piece", pieces);
  const Axis step = MakeAxis("step", steps);
  const Expr at = begin + step.var * pieces + piece.var;
  Fold part = fold;
  part.axes.clear();
  part = GuardFold(Cloner({{whole.var, at}}).VisitFold(part), at < end);
  part.axes = {step};
  stmts.push_back(MakeFor(
      piece, true, MakeBlock({MakeReduce(part), parts.Store({piece.var}, ResultsOf(part))})));

  const Axis last = MakeAxis("part", Narrow(fold, parts, pieces, outer, stmts));
  stmts.push_back(
      MakeReduce({fold.combiner, {last}, MakeBlock(), parts.Load({last.var}), fold.results}));
  return MakeBlock(std::move(stmts));
}

std::optional<std::vector<Expr>> SizesOf(const Fold& fold, const Stage& stage, OuterScope& outer) {
  std::vector<Expr> sizes;
  std::vector<Axis> around = stage.axes;
  for (const Axis& written : fold.axes) {
    const Axis axis = stage.Resolve(written);
    sizes.push_back(outer.MaxTrips(axis, around));
    if (!sizes.back()) return std::nullopt;
    const Axis hull{axis.var, outer.LowerBound(axis.begin, around),
                    outer.UpperBound(axis.end, around)};
    if (hull.begin && hull.end) around.push_back(hull);
  }
  return sizes;
}

Fold StoreTerms(const Fold& fold, const std::vector<Expr>& sizes, std::vector<Stmt>& stmts) {
  const TupleBuffer terms(fold, sizes, "_terms", stmts);
  Fold copy = Cloner().VisitFold(fold);
  for (Axis& axis : copy.axes) axis.binding = Binding::kNone;
  stmts.push_back(MakeParallel(
      copy.axes, MakeBlock({copy.body, terms.Store(Position(copy.axes), copy.values)})));
  return {fold.combiner, fold.axes, MakeBlock(), terms.Load(Position(fold.axes)), fold.results};
}

Stmt ExpandScan(const ScanNode& scan, const Expr& size, OuterScope& outer) {
  std::vector<Stmt> stmts;
  Fold fold = scan.fold;
  Stmt consumer = scan.consumer;
  Axis& axis = fold.axes[0];
  if (!axis.begin.is_pure()) axis.begin = NameValue(axis.begin, "first", stmts);
  if (!outer.IsUniform(axis.begin) || !outer.IsUniform(axis.end)) {
    const Expr inside = axis.var < NameValue(axis.end, "last", stmts);
    axis.end = axis.begin + size;
    consumer = MakeIf(inside, consumer);
    fold = GuardFold(fold, inside);
  }
  if (!IsRepeatable(*MakeScan(fold, consumer).As<ScanNode>(), outer)) {
    const Axis whole = fold.axes[0];
    const Fold from_zero = StoreTerms(Stretch(fold, MakeIndex(0), size), {size}, stmts);
    fold.body = MakeBlock();
    for (size_t i = 0; i < fold.values.size(); ++i) {
      fold.values[i] =
          Substitute(from_zero.values[i], {{from_zero.axes[0].var, whole.var - whole.begin}});
    }
  }

  // The last block comes before no other, so its total is not needed.
  const Expr count = outer.analyzer().Simplify(Max(size - 1, 0) / kRadix);
  const TupleBuffer totals(fold, {count}, "_totals", stmts);
  const Axis block = MakeAxis("block", count);
  const Fold total = Stretch(fold, block.var * kRadix, MakeIndex(kRadix));
  stmts.push_back(MakeFor(
      block, true, MakeBlock({FoldInOrder(total), totals.Store({block.var}, ResultsOf(total))})));
  stmts.push_back(Accumulate(fold, totals, count));
  stmts.push_back(Consume(fold, totals, size, consumer));
  return MakeBlock(std::move(stmts));
}

}  // namespace codegen
