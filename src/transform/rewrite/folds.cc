#include "transform/rewrite/folds.h"

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "transform/combiner.h"

namespace codegen {
namespace {

std::vector<Expr> AsExprs(const std::vector<Var>& vars) { return {vars.begin(), vars.end()}; }

// An axis cut into consecutive pieces.
struct Pieces {
  // Bounds that read memory are evaluated once, in `stmts`.
  Pieces(Axis whole, Expr piece_length, std::vector<Stmt>& stmts)
      : axis(std::move(whole)), length(std::move(piece_length)) {
    if (!axis.begin.is_pure()) axis.begin = NameValue(axis.begin, "first", stmts);
    if (!axis.end.is_pure()) axis.end = NameValue(axis.end, "last", stmts);
    count = CeilDiv(TripsOf(axis), length);
  }

  Axis NewAxis() const { return MakeAxis(axis.var->name + "_piece", count); }

  Fold Restrict(Fold fold, const Var& piece) const {
    const Expr begin = axis.begin + piece * length;
    fold.axes[0] = {axis.var, begin, Min(axis.end, begin + length)};
    return fold;
  }

  Axis axis;
  Expr length;
  Expr count;
};

}  // namespace

Expr CeilDiv(const Expr& a, const Expr& b) {
  const auto divisor = AsInt(b);
  if (!divisor) return (a + b - 1) / b;
  if (const auto dividend = AsInt(a); dividend && *dividend >= 0) {
    return MakeIndex(*dividend / *divisor + (*dividend % *divisor != 0 ? 1 : 0));
  }
  return *divisor == 1 ? a : (a + (*divisor - 1)) / b;
}

Expr TripsOf(const Axis& axis) {
  return ConstantExtent(axis) ? ExtentOf(axis) : Max(ExtentOf(axis), 0);
}

TupleBuffer::TupleBuffer(const Fold& fold, const std::vector<Expr>& shape,
                         const std::string& suffix, std::vector<Stmt>& stmts,
                         const std::vector<Expr>& initial) {
  for (size_t i = 0; i < fold.results.size(); ++i) {
    const Var& result = fold.results[i];
    buffers_.push_back(MakeBuffer({.name = result->name + suffix,
                                   .type = result.type(),
                                   .shape = shape,
                                   .scope = shape.empty() ? Scope::kPrivate : Scope::kAuto,
                                   .location = result->location}));
    stmts.push_back(MakeAlloc(buffers_.back(), initial.empty() ? Expr() : initial[i]));
  }
}

std::vector<Expr> TupleBuffer::Load(const std::vector<Expr>& indices) const {
  std::vector<Expr> values;
  values.reserve(buffers_.size());
  for (const Buffer& buffer : buffers_) values.push_back(MakeLoad(buffer, indices));
  return values;
}

Stmt TupleBuffer::Store(const std::vector<Expr>& indices, std::vector<Expr> values) const {
  std::vector<Stmt> stmts;
  for (size_t i = 0; i < values.size() && values.size() > 1; ++i) {
    if (!values[i].is_pure()) values[i] = NameValue(values[i], "new_" + buffers_[i]->name, stmts);
  }
  for (size_t i = 0; i < values.size(); ++i) {
    stmts.push_back(MakeStore(buffers_[i], indices, values[i]));
  }
  return MakeBlock(std::move(stmts));
}

Fold WithNewResults(Fold fold) {
  for (Var& result : fold.results) result = MakeVar(result->name, result.type(), result->location);
  return fold;
}

Stmt DefineResults(const Fold& fold, const std::vector<Expr>& values) {
  std::vector<Stmt> stmts;
  stmts.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) stmts.push_back(MakeLet(fold.results[i], values[i]));
  return MakeBlock(std::move(stmts));
}

Fold GuardFold(Fold fold, const Expr& condition) {
  const std::vector<Expr> identity = IdentityOf(fold);
  std::vector<Stmt> stmts;
  const TupleBuffer term(fold, {}, "_term", stmts, identity);
  stmts.push_back(MakeIf(condition, MakeBlock({fold.body, term.Store({}, fold.values)})));
  fold.body = MakeBlock(std::move(stmts));
  fold.values = term.Load();
  return fold;
}

Fold NestFold(const Fold& fold, size_t count) {
  if (count == fold.axes.size()) return fold;
  const auto cut = fold.axes.begin() + static_cast<ptrdiff_t>(count);
  Fold inner = WithNewResults(fold);
  inner.axes.assign(cut, fold.axes.end());
  return {fold.combiner,
          {fold.axes.begin(), cut},
          MakeReduce(inner),
          AsExprs(inner.results),
          fold.results};
}

Stmt SplitReduce(const Fold& fold, const Expr& length, const SourceLocation& at) {
  std::vector<Stmt> stmts;
  const Pieces pieces(fold.axes[0], length, stmts);
  const TupleBuffer parts(fold, {pieces.count}, "_parts", stmts);

  const Axis piece = pieces.NewAxis();
  const Fold part = pieces.Restrict(WithNewResults(fold), piece.var);
  stmts.push_back(MakeFor(
      piece, true,
      MakeBlock({MakeReduce(part, at), parts.Store({piece.var}, AsExprs(part.results))}), at));

  const Axis total = MakeAxis(fold.axes[0].var->name + "_part", pieces.count);
  stmts.push_back(
      MakeReduce({fold.combiner, {total}, {}, parts.Load({total.var}), fold.results}, at));
  return MakeBlock(std::move(stmts));
}

Stmt SplitScan(const ScanNode& scan, const Expr& length) {
  const Fold& fold = scan.fold;
  const SourceLocation& at = scan.location;
  std::vector<Stmt> stmts;
  const Pieces blocks(fold.axes[0], length, stmts);
  const TupleBuffer totals(fold, {blocks.count}, "_totals", stmts);
  const TupleBuffer prefixes(fold, {blocks.count}, "_prefixes", stmts);

  // A scan's own combiner need not commute, so its totals are folded in order.
  const Axis first = blocks.NewAxis();
  const Fold total = Cloner().VisitFold(blocks.Restrict(fold, first.var));
  const Stmt fold_total = fold.combiner.kind == CombinerKind::kCustom ? SerializeFold(total, {}, at)
                                                                      : MakeReduce(total, at);
  stmts.push_back(MakeFor(
      first, true, MakeBlock({fold_total, totals.Store({first.var}, AsExprs(total.results))}), at));

  const Axis second = blocks.NewAxis();
  const Fold across =
      WithNewResults({fold.combiner, {second}, {}, totals.Load({second.var}), fold.results});
  stmts.push_back(MakeScan(across, prefixes.Store({second.var}, AsExprs(across.results)), at));

  const Axis third = blocks.NewAxis();
  std::vector<Stmt> rescan;
  std::vector<Expr> carry = prefixes.Load({third.var - 1});
  const std::vector<Expr> identity = IdentityOf(fold);
  for (size_t i = 0; i < carry.size(); ++i) {
    carry[i] = NameValue(MakeIfExpr(third.var > 0, carry[i], identity[i]), "carry", rescan);
  }
  const Fold within = blocks.Restrict(WithNewResults(fold), third.var);
  std::vector<Stmt> consumer;
  const std::vector<Expr> joined = Combine(fold.combiner, carry, AsExprs(within.results), consumer);
  consumer.push_back(DefineResults(fold, joined));
  consumer.push_back(scan.consumer);
  rescan.push_back(MakeScan(within, MakeBlock(std::move(consumer)), at));
  stmts.push_back(MakeFor(third, true, MakeBlock(std::move(rescan)), at));
  return MakeBlock(std::move(stmts));
}

Stmt SerializeFold(const Fold& fold, const Stmt& consumer, const SourceLocation& at) {
  std::vector<Stmt> stmts;
  const TupleBuffer running(fold, {}, "_acc", stmts, IdentityOf(fold));
  const Stmt results = DefineResults(fold, running.Load());

  std::vector<Stmt> step = {fold.body};
  std::vector<Expr> combined = Combine(fold.combiner, running.Load(), fold.values, step);
  step.push_back(running.Store({}, std::move(combined)));
  if (consumer) step.insert(step.end(), {results, consumer});

  Stmt loops = MakeBlock(std::move(step));
  for (size_t i = fold.axes.size(); i-- > 0;) {
    Axis axis = fold.axes[i];
    if (axis.binding != Binding::kUnrolled) axis.binding = Binding::kNone;
    loops = MakeFor(std::move(axis), false, loops, at);
  }
  stmts.push_back(loops);
  if (!consumer) stmts.push_back(results);
  return MakeBlock(std::move(stmts));
}

}  // namespace codegen
