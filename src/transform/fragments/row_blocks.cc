#include "transform/fragments/row_blocks.h"

#include <algorithm>
#include <bit>

#include "codegen/ir/make.h"
#include "ir/substitute.h"
#include "transform/combiner.h"
#include "transform/rewrite/folds.h"
#include "transform/schedule/access_pattern.h"
#include "transform/schedule/contraction.h"

namespace codegen {
namespace {

constexpr int kMostBlockRows = 4;
// One texel's worth, so that an operand that runs along the terms is fetched once for all of them.
constexpr int64_t kTermsPerTrip = 4;
// Less work than this does not pay for the second pass.
constexpr int64_t kLeastWork = int64_t{1} << 24;

class RowBlocker {
 public:
  RowBlocker(const Stage& stage, OuterScope& outer, const Target& target)
      : stage_(stage),
        outer_(outer),
        height_(std::bit_floor(unsigned(std::min(target.max_texture_outputs, kMostBlockRows)))) {}

  // When the blocks serve. Null if the stage is no plain contraction.
  Expr Condition() {
    if (height_ < 2 || !stage_.context.empty() || stage_.axes.size() < 2) return {};
    Nest nest;
    for (const Axis& axis : stage_.axes) nest.loops.push_back({axis, true});
    nest.body = stage_.body;
    if (!Contains(nest.body, StmtKind::kReduce)) return {};
    const auto contraction = FindContraction(nest, AccessPattern(nest.Build(), outer_.analyzer()));
    if (!contraction || !stage_.axes.back().var.SameAs(contraction->columns) || !TakeFold())
      return {};
    rows_ = std::ranges::find_if(
                stage_.axes, [&](const Axis& axis) { return axis.var.SameAs(contraction->rows); }) -
            stage_.axes.begin();

    const std::vector<Expr> extents = stage_.Extents();
    const Expr terms = TripsOf(fold_.axes[0]);
    const Expr is_aligned = And(Eq(terms % kTermsPerTrip, 0), Eq(extents.back() % 4, 0));
    const Expr work = Min(ProductOf(extents), kLeastWork) * Min(terms, kLeastWork);
    return And(And(is_aligned, extents[rows_] >= 2 * height_),
               And(terms >= 32, work >= kLeastWork));
  }

  Stmt Build(const StageRewrite& next) {
    std::vector<Expr> shape = stage_.Extents();
    shape[rows_] = outer_.analyzer().Simplify(CeilDiv(shape[rows_], MakeIndex(height_)));
    std::vector<Stmt> stmts;
    for (int64_t row = 0; row < height_; ++row) {
      const Var& result = fold_.results[0];
      blocks_.push_back(
          MakeBuffer({.name = result->name + "_rows", .type = result.type(), .shape = shape}));
      stmts.push_back(MakeAlloc(blocks_.back()));
    }
    stmts.push_back(next(Multiply(shape)));
    stmts.push_back(next(Interleave()));
    return MakeBlock(std::move(stmts));
  }

 private:
  bool TakeFold() {
    std::vector<Stmt> stmts = Statements(stage_.body);
    const auto reduce =
        std::ranges::find(stmts, StmtKind::kReduce, [](auto& s) { return s->kind; });
    fold_ = reduce->As<ReduceNode>()->fold;
    fold_.body = MakeBlock({MakeBlock({stmts.begin(), reduce}), fold_.body});
    const std::optional<std::vector<Expr>> terms = TermsOf(fold_);
    const Axis& axis = fold_.axes[0];
    const DataType type = fold_.results[0].type();
    if (!terms || terms->size() != 1 || fold_.axes.size() != 1 || type.bits != 32 ||
        !outer_.IsUniform(axis.begin) || !outer_.IsUniform(axis.end)) {
      return false;
    }
    fold_.values = *terms;
    stmts.erase(reduce);
    epilogue_ = MakeBlock(std::move(stmts));
    return true;
  }

  Stage Multiply(const std::vector<Expr>& shape) const {
    Stage stage;
    std::vector<Expr> position;
    Substitution indices;
    for (size_t i = 0; i < shape.size(); ++i) {
      position.push_back(stage.axes.emplace_back(MakeAxis(stage_.axes[i].var->name, shape[i])).var);
      indices.emplace_back(stage_.axes[i].var, stage_.axes[i].begin + position.back());
    }
    const Axis& depth = fold_.axes[0];
    const Axis& rows = stage_.axes[rows_];
    const Axis trip = MakeAxis(depth.var->name, TripsOf(depth) / kTermsPerTrip);
    indices.emplace_back(depth.var, Expr());
    std::vector<Stmt> stmts;
    std::vector<Stmt> each_trip;
    std::vector<Stmt> stores;
    for (int64_t row = 0; row < height_; ++row) {
      // Rows beyond the edge repeat the last one.
      indices[rows_].second = Min(rows.begin + position[rows_] * height_ + row, rows.end - 1);
      const TupleBuffer sum(fold_, {}, "_acc", stmts, IdentityOf(fold_));
      for (int64_t term = 0; term < kTermsPerTrip; ++term) {
        indices.back().second = depth.begin + trip.var * kTermsPerTrip + term;
        const std::vector<Expr> values = Cloner(indices).VisitExprs(fold_.values);
        const std::vector<Expr> total = Combine(fold_.combiner, sum.Load(), values, each_trip);
        each_trip.push_back(sum.Store({}, total));
      }
      stores.push_back(MakeStore(blocks_[row], position, sum.Load()[0], {}, stage_.body->location));
    }
    stmts.push_back(MakeFor(trip, false, MakeBlock(std::move(each_trip))));
    stmts.insert(stmts.end(), stores.begin(), stores.end());
    return stage.WithBody(MakeBlock(std::move(stmts)));
  }

  Stage Interleave() const {
    std::vector<Expr> position;
    for (const Axis& axis : stage_.axes) position.push_back(axis.var - axis.begin);
    const Expr row = position[rows_] % height_;
    position[rows_] = position[rows_] / height_;
    Expr result = MakeLoad(blocks_[0], position);
    for (int64_t i = 1; i < height_; ++i) {
      result = MakeIfExpr(Eq(row, i), MakeLoad(blocks_[i], position), result);
    }
    return stage_.WithBody(MakeBlock({DefineResults(fold_, {result}), epilogue_}));
  }

  const Stage& stage_;
  OuterScope& outer_;
  int64_t height_;
  // The position of the rows' axis.
  size_t rows_ = 0;
  Fold fold_;
  Stmt epilogue_;
  std::vector<Buffer> blocks_;
};

}  // namespace

Stmt InRowBlocks(const Stage& stage, OuterScope& outer, const Target& target,
                 const StageRewrite& next) {
  RowBlocker blocker(stage, outer, target);
  const Expr serves = target.fragments == FragmentUse::kNever ? Expr() : blocker.Condition();
  if (!serves) return next(stage);
  return outer.Branch(serves, [&] { return blocker.Build(next); }, [&] { return next(stage); });
}

}  // namespace codegen
