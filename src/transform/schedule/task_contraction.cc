// Contractions on CPUs. A task packs the operand that its columns share into a dense panel, then
// sweeps register tiles down its rows.

#include <algorithm>

#include "codegen/ir/make.h"
#include "ir/substitute.h"
#include "transform/schedule/contraction.h"
#include "transform/schedule/rules.h"
#include "transform/schedule/staging.h"

namespace codegen {
namespace {

// With four vectors a row, 24 accumulators, four operands and a broadcast fit in 32 registers.
constexpr int64_t kTileRows = 6;
// Enough to make packing a small part of a task.
constexpr int64_t kTilesPerTask = 64;

// Moves into panels the largest parts of a reduce's terms that are the same for every row.
class OperandPacker : public IRMutator {
 public:
  OperandPacker(const Nest& nest, const std::vector<Var>& rows, std::vector<Axis> columns,
                Expr column_exists)
      : nest_(nest),
        columns_(std::move(columns)),
        column_exists_(std::move(column_exists)),
        uses_(FindFreeUses(nest.body)) {
    for (const Var& var : rows) unavailable_.insert(var.get());
  }

  std::vector<Stmt> fills;

  Stmt Run() {
    std::vector<Stmt> stmts = Statements(nest_.body);
    for (Stmt& stmt : stmts) {
      if (const auto* reduce = stmt.As<ReduceNode>()) stmt = PackTerms(*reduce);
    }
    return MakeBlock(std::move(stmts));
  }

  Expr VisitExpr(const Expr& expr) override {
    if (!expr->has_load) return expr;
    const Expr resolved = nest_.Resolve(expr);
    if (!Uses(resolved, columns_.back().var)) return expr;
    if (IsAvailable(resolved)) return Pack(resolved);
    // What a lazy `if` guards cannot be evaluated ahead of it.
    return expr->kind == ExprKind::kIfExpr ? expr : IRMutator::VisitExpr(expr);
  }

 private:
  Stmt PackTerms(const ReduceNode& reduce) {
    Fold fold = reduce.fold;
    const std::optional<std::vector<Expr>> terms = TermsOf(fold);
    if (!terms) return Stmt(&reduce);
    for (const Axis& axis : fold.axes) {
      depth_.push_back({axis.var, nest_.Resolve(axis.begin), nest_.Resolve(axis.end)});
      for (const Expr& bound : {depth_.back().begin, depth_.back().end}) {
        if (!IsAvailable(bound) || Uses(bound, columns_.back().var)) return Stmt(&reduce);
      }
    }
    if (!Nest::Of(fold).IsRectangular()) return Stmt(&reduce);
    fold.values = VisitExprs(*terms);
    fold.body = MakeBlock();
    return fills.empty() ? Stmt(&reduce) : MakeReduce(std::move(fold), reduce.location);
  }

  // Whether a task can evaluate `expr` before it starts on its rows.
  bool IsAvailable(const Expr& expr) const {
    const FreeUses uses = FindFreeUses(expr);
    const FreeUses outside = FindFreeUses(nest_.Build());
    const auto is_known = [&](const Var& var) {
      const auto is_it = [&](const Axis& axis) { return axis.var.SameAs(var); };
      return !unavailable_.contains(var.get()) &&
             (nest_.Has(var) || outside.Uses(var) ||
              std::any_of(depth_.begin(), depth_.end(), is_it));
    };
    const auto is_stable = [&](const Buffer& b) { return uses_.Reads(b) && !uses_.Writes(b); };
    return std::all_of(uses.vars.begin(), uses.vars.end(), is_known) &&
           std::all_of(uses.reads.begin(), uses.reads.end(), is_stable);
  }

  Expr Pack(const Expr& value) {
    std::vector<Axis> dimensions = depth_;
    dimensions.insert(dimensions.end(), columns_.begin(), columns_.end());
    const Panel panel(FindFreeUses(value).reads[0]->name + "_panel", value.type(), dimensions);
    // The columns go outermost, so that what they alone decide is computed once.
    std::vector<Axis> order = columns_;
    if (value->kind != ExprKind::kLoad) order[0].binding = Binding::kNone;
    order.insert(order.end(), depth_.begin(), depth_.end());
    fills.push_back(panel.Fill(value, column_exists_, order));
    return panel.Load();
  }

  const Nest& nest_;
  std::vector<Axis> columns_;
  Expr column_exists_;
  FreeUses uses_;
  VarSet unavailable_;
  std::vector<Axis> depth_;
};

class Prepender : public IRMutator {
 public:
  Prepender(Var loop, std::vector<Stmt> stmts) : loop_(std::move(loop)), stmts_(std::move(stmts)) {}

 protected:
  Stmt VisitStmt_(const ForNode* node) override {
    if (!node->axis.var.SameAs(loop_)) return IRMutator::VisitStmt_(node);
    stmts_.emplace_back(node);
    return MakeBlock(stmts_);
  }

 private:
  Var loop_;
  std::vector<Stmt> stmts_;
};

}  // namespace

Stmt TileContractionForTasks(Nest nest, const Contraction& contraction, HostMutator& host) {
  Analyzer& analyzer = host.analyzer();
  // Packing under a condition of the user's could read what that condition protects.
  const bool may_pack = nest.conditions.empty();
  const int64_t lanes = NativeLanes(AccessPattern(nest.Build(), analyzer), host.target());
  const Var columns = WidenColumns(nest, contraction, analyzer);
  const Axis all_columns = nest.AxisOf(columns);
  const auto at_most = [](int64_t limit, const Axis& axis, int64_t unit) {
    const int64_t trips = ConstantExtent(axis).value_or(limit * unit);
    return std::clamp<int64_t>((trips + unit - 1) / unit, 1, limit);
  };
  const int64_t vectors = at_most(host.target().vector_registers >= 32 ? 4 : 2, all_columns, lanes);
  const int64_t rows = at_most(kTileRows, nest.AxisOf(contraction.rows), 1);

  const Var column = nest.Split(columns, MakeIndex(vectors * lanes)).second;
  const auto [vector, lane] = nest.Split(column, MakeIndex(lanes));
  const auto [tile, row] = nest.Split(contraction.rows, MakeIndex(rows));
  nest.Chunk(tile, MakeIndex(kTilesPerTask));
  const std::vector<Var> within_task = {tile, row, vector, lane};
  std::vector<Var> tasks;
  for (const Var& var : nest.vars()) {
    const auto is_it = [&](const Var& inner) { return inner.SameAs(var); };
    if (std::none_of(within_task.begin(), within_task.end(), is_it)) tasks.push_back(var);
  }
  std::vector<Var> order = tasks;
  order.insert(order.end(), within_task.begin(), within_task.end());
  nest.Reorder(order);
  nest.Bind(row, Binding::kUnrolled);
  nest.Bind(vector, Binding::kUnrolled);
  nest.Bind(lane, Binding::kVectorized);

  OperandPacker packer(nest, {tile, row}, {nest.AxisOf(vector), nest.AxisOf(lane)},
                       nest.Resolve(columns < all_columns.end));
  if (may_pack) nest.body = packer.Run();
  nest.Bind(nest.Fuse(tasks), Binding::kGroupX);
  return Prepender(tile, packer.fills).VisitStmt(nest.Build());
}

}  // namespace codegen
