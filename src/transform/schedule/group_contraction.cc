// Contractions on GPUs. A group stages a few terms of each operand at a time in shared memory, and
// each thread folds them into a square of registers while it fetches the next ones.

#include <algorithm>

#include "codegen/ir/make.h"
#include "ir/substitute.h"
#include "transform/combiner.h"
#include "transform/rewrite/folds.h"
#include "transform/schedule/contraction.h"
#include "transform/schedule/rules.h"

namespace codegen {
namespace {

constexpr int64_t kThreads = kTileThreads * kTileThreads;
// A thread's elements come in runs that one wide load from shared memory fetches.
constexpr int64_t kRun = 4;

// The rows or the columns of a group's tile.
struct Side {
  Axis axis;
  // The group's first, and which of the threads along this side is running.
  Expr first;
  Expr thread;

  // Where a thread's element lies in the tile. Neighbouring threads hold neighbouring runs.
  Expr Offset(const Expr& element) const {
    return element / kRun * (kRun * kTileThreads) + thread * kRun + element % kRun;
  }
};

// A part of the terms that only one side moves.
struct Operand {
  Expr value;
  const Side* side;
  // Stands for the value in the terms.
  Var name;
  bool is_dense_in_depth = false;
  Buffer tile = {};
  Buffer fetched = {};
};

class OperandFinder : public IRMutator {
 public:
  OperandFinder(const Side& rows, const Side& columns) : rows_(rows), columns_(columns) {}

  std::vector<Operand> operands;
  bool separates = true;

  Expr VisitExpr(const Expr& expr) override {
    const bool by_rows = Uses(expr, rows_.axis.var);
    const bool by_columns = Uses(expr, columns_.axis.var);
    if (!by_rows && !by_columns) return expr;
    if (by_rows && by_columns) {
      // Beyond the edge these must not run, and what a lazy `if` guards cannot be fetched ahead.
      separates &= expr->kind != ExprKind::kLoad && expr->kind != ExprKind::kIfExpr;
      return IRMutator::VisitExpr(expr);
    }
    for (const Operand& known : operands) {
      if (Equal(known.value, expr)) return known.name;
    }
    const std::vector<Buffer> reads = FindFreeUses(expr).reads;
    operands.push_back({expr, by_rows ? &rows_ : &columns_,
                        MakeVar(reads.empty() ? "position" : reads[0]->name, expr.type())});
    return operands.back().name;
  }

 private:
  const Side& rows_;
  const Side& columns_;
};

Stmt Unrolled(const Axis& axis, const Stmt& body) {
  return MakeFor({axis.var, axis.begin, axis.end, Binding::kUnrolled}, false, body);
}

class GroupTiler {
 public:
  GroupTiler(Nest nest, const Contraction& contraction, GroupTile tile, HostMutator& host)
      : nest_(std::move(nest)),
        tile_(tile),
        span_(tile.side * kTileThreads),
        host_(host),
        thread_(MakeAxis("thread", MakeIndex(kThreads), Binding::kThreadX)),
        // Each 32 threads cover 4 x 8 squares, so that together they read few runs.
        rows_(TakeSide(contraction.rows, thread_.var / 64 * 4 + thread_.var / 8 % 4)),
        columns_(TakeSide(contraction.columns, thread_.var / 32 % 2 * 8 + thread_.var % 8)) {}

  Stmt Run() {
    if (!TakeFold() || !FindOperands()) return {};
    FitSharedMemory();
    std::vector<Stmt> shared;
    std::vector<Stmt> work;
    for (Operand& operand : operands_) Allocate(operand, shared, work);
    const TupleBuffer sums(fold_, {MakeIndex(tile_.side), MakeIndex(tile_.side)}, "_tile", work);
    work.push_back(ForEachElement([&](const Var& row, const Var& column) {
      return sums.Store({row, column}, IdentityOf(fold_));
    }));

    const Expr terms = host_.analyzer().Simplify(TripsOf(depth_));
    const Axis step = MakeAxis(depth_.var->name + "_step", terms / tile_.depth);
    const Axis whole = MakeAxis(depth_.var->name, MakeIndex(tile_.depth), Binding::kUnrolled);
    work.insert(work.end(), {Fetch(MakeIndex(0)), Publish(MakeIndex(0))});
    work.push_back(
        MakeFor(step, false,
                MakeBlock({Fetch((step.var + 1) * tile_.depth), Accumulate(step.var, whole, sums),
                           tile_.buffers == 1 ? MakeBarrier() : Stmt(), Publish(step.var + 1)})));
    work.push_back(Accumulate(step.end, MakeAxis(depth_.var->name, terms % tile_.depth), sums));
    work.push_back(Finish(sums));

    shared.push_back(MakeFor(thread_, true, MakeBlock(std::move(work)), nest_.location));
    Nest grid;
    grid.loops = nest_.loops;
    grid.location = nest_.location;
    grid.body = MakeBlock(std::move(shared));
    grid.Bind(grid.Fuse(grid.vars()), Binding::kGroupX);
    return Clone(grid.Build());
  }

 private:
  // Replaces a loop of the nest with one over its tiles.
  Side TakeSide(const Var& var, const Expr& thread) {
    const auto is_it = [&](const Nest::Loop& loop) { return loop.axis.var.SameAs(var); };
    Axis& place = std::ranges::find_if(nest_.loops, is_it)->axis;
    const Axis whole = {var, nest_.Resolve(place.begin), nest_.Resolve(place.end)};
    place = MakeAxis(var->name + "_block", CeilDiv(TripsOf(whole), MakeIndex(span_)));
    return {whole, whole.begin + place.var * span_, thread};
  }

  // Takes the body apart into one reduce, with its axes fused, and what follows it.
  bool TakeFold() {
    const std::vector<Stmt> stmts = Statements(nest_.body);
    const auto at =
        std::ranges::find(stmts, StmtKind::kReduce, [](const Stmt& s) { return s->kind; });
    fold_ = at->As<ReduceNode>()->fold;
    // What precedes the reduce can as well follow it, if it only defines values.
    std::vector<Stmt> rest(stmts.begin(), at);
    const FreeUses needed = FindFreeUses(*at);
    const bool can_move = std::ranges::all_of(rest, [&](const Stmt& stmt) {
      return stmt->kind == StmtKind::kLet && !needed.Uses(stmt.As<LetNode>()->var);
    });
    rest.insert(rest.end(), at + 1, stmts.end());
    epilogue_ = MakeBlock(std::move(rest));

    Nest depth = Nest::Of(fold_);
    if (!can_move || !nest_.conditions.empty() || !depth.IsRectangular()) return false;
    depth.Fuse(depth.vars());
    fold_ = depth.BuildFold(fold_);
    const Axis& axis = fold_.axes[0];
    depth_ = {axis.var, nest_.Resolve(axis.begin), nest_.Resolve(axis.end)};
    return host_.HostCanEvaluate(depth_);
  }

  bool FindOperands() {
    constexpr size_t kMostOperands = 4;
    const std::optional<std::vector<Expr>> terms = TermsOf(fold_);
    if (!terms) return false;
    OperandFinder finder(rows_, columns_);
    const FreeUses body = FindFreeUses(nest_.body);
    for (size_t i = 0; i < terms->size(); ++i) {
      const Expr term = nest_.Resolve((*terms)[i]);
      const FreeUses uses = FindFreeUses(term);
      const auto is_unresolved = [&](const auto& let) { return uses.Uses(let.first); };
      const auto is_written = [&](const Buffer& buffer) { return body.Writes(buffer); };
      if (std::ranges::any_of(nest_.lets, is_unresolved) ||
          std::ranges::any_of(uses.reads, is_written)) {
        return false;
      }
      fold_.values[i] = finder.VisitExpr(term);
    }
    operands_ = std::move(finder.operands);
    return finder.separates && operands_.size() <= kMostOperands;
  }

  void FitSharedMemory() {
    int64_t bytes = 0;
    for (const Operand& operand : operands_) {
      bytes += std::max(operand.value.type().bytes(), 4) * tile_.depth * (span_ + kRun);
    }
    if (bytes * tile_.buffers > host_.target().shared_bytes) tile_.buffers = 1;
  }

  // Where the shared tiles hold a term of a step.
  Expr TileRow(const Expr& step, const Expr& term) const {
    return step % tile_.buffers * tile_.depth + term;
  }

  void Allocate(Operand& operand, std::vector<Stmt>& shared, std::vector<Stmt>& work) {
    const Stmt reader = MakeParallel({operand.side->axis, depth_},
                                     MakeLet(MakeVar("", operand.value.type()), operand.value));
    const AccessPattern pattern(reader, host_.analyzer());
    operand.is_dense_in_depth = pattern.IsContiguousAlong(depth_.var);
    // The padding spreads one row's terms over the banks, and keeps the runs aligned.
    const int64_t width = span_ + (operand.is_dense_in_depth ? kRun : 0);
    operand.tile =
        MakeBuffer({.name = operand.name->name + "_tile",
                    .type = operand.value.type(),
                    .shape = {MakeIndex(tile_.buffers * tile_.depth), MakeIndex(width)}});
    operand.fetched = MakeBuffer({.name = operand.name->name + "_next",
                                  .type = operand.value.type(),
                                  .shape = {MakeIndex(span_ * tile_.depth / kThreads)}});
    shared.push_back(MakeAlloc(operand.tile));
    work.push_back(MakeAlloc(operand.fetched));
  }

  // The term and the place in the tile that a thread copies in a round.
  std::vector<Expr> Share(const Operand& operand, const Var& round) const {
    if (operand.is_dense_in_depth) {
      const Expr slot = round * kThreads + thread_.var;
      return {slot % tile_.depth, slot / tile_.depth};
    }
    // A thread stays with one term for as long as it can, so that one address serves its loads.
    const int64_t run = std::max<int64_t>(kThreads / tile_.depth, 32);
    const int64_t runs = span_ / run;
    return {round / runs * (kThreads / run) + thread_.var / run,
            round % runs * run + thread_.var % run};
  }

  // Reads this thread's share of the terms from `first` on, with zeros beyond the edges.
  Stmt Fetch(const Expr& first) const {
    std::vector<Stmt> stmts;
    for (const Operand& operand : operands_) {
      const Axis round = MakeAxis("round", operand.fetched->shape[0]);
      const std::vector<Expr> share = Share(operand, round.var);
      const Axis& side = operand.side->axis;
      const Expr term = depth_.begin + first + share[0];
      const Expr position = operand.side->first + share[1];
      const Expr value =
          MakeIfExpr(And(term < depth_.end, position < side.end),
                     Substitute(operand.value, {{depth_.var, term}, {side.var, position}}),
                     MakeConstant(operand.value.type(), 0));
      stmts.push_back(Unrolled(round, MakeStore(operand.fetched, {round.var}, value)));
    }
    return MakeBlock(std::move(stmts));
  }

  Stmt Publish(const Expr& step) const {
    std::vector<Stmt> stmts;
    for (const Operand& operand : operands_) {
      const Axis round = MakeAxis("round", operand.fetched->shape[0]);
      const std::vector<Expr> share = Share(operand, round.var);
      stmts.push_back(Unrolled(round, MakeStore(operand.tile, {TileRow(step, share[0]), share[1]},
                                                MakeLoad(operand.fetched, {round.var}))));
    }
    stmts.push_back(MakeBarrier());
    return MakeBlock(std::move(stmts));
  }

  Stmt Accumulate(const Expr& step, const Axis& terms, const TupleBuffer& sums) const {
    const Stmt body = ForEachElement([&](const Var& row, const Var& column) {
      // A part that neither side moves stays in the terms, and is read where it lies.
      Substitution values = {{depth_.var, depth_.begin + step * tile_.depth + terms.var}};
      for (const Operand& operand : operands_) {
        const Expr offset = operand.side->Offset(operand.side == &rows_ ? row : column);
        values.emplace_back(operand.name,
                            MakeLoad(operand.tile, {TileRow(step, terms.var), offset}));
      }
      std::vector<Stmt> stmts;
      const std::vector<Expr> combined = Combine(fold_.combiner, sums.Load({row, column}),
                                                 Cloner(values).VisitExprs(fold_.values), stmts);
      stmts.push_back(sums.Store({row, column}, combined));
      return MakeBlock(std::move(stmts));
    });
    return MakeFor(terms, false, body);
  }

  Stmt Finish(const TupleBuffer& sums) const {
    return ForEachElement([&](const Var& row, const Var& column) {
      Nest point = nest_;
      point.body = MakeBlock({DefineResults(fold_, sums.Load({row, column})), epilogue_});
      const Expr exists =
          And(rows_.axis.var < rows_.axis.end, columns_.axis.var < columns_.axis.end);
      return MakeBlock({MakeLet(rows_.axis.var, rows_.first + rows_.Offset(row)),
                        MakeLet(columns_.axis.var, columns_.first + columns_.Offset(column)),
                        MakeIf(exists, point.Inside())});
    });
  }

  template <typename Body>
  Stmt ForEachElement(const Body& body) const {
    const Axis row = MakeAxis("row", MakeIndex(tile_.side));
    const Axis column = MakeAxis("column", MakeIndex(tile_.side));
    return Unrolled(row, Unrolled(column, body(row.var, column.var)));
  }

  Nest nest_;
  GroupTile tile_;
  int64_t span_;
  HostMutator& host_;
  Axis thread_;
  Side rows_;
  Side columns_;
  Fold fold_;
  Axis depth_;
  Stmt epilogue_;
  std::vector<Operand> operands_;
};

}  // namespace

Stmt TileContractionForGroups(Nest nest, const Contraction& contraction, GroupTile tile,
                              HostMutator& host) {
  if (!nest.IsRectangular()) return {};
  return GroupTiler(std::move(nest), contraction, tile, host).Run();
}

}  // namespace codegen
