#include "transform/fragments/serial_loops.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "codegen/ir/make.h"
#include "transform/fission/fission.h"
#include "transform/fission/slice.h"
#include "transform/fragments/accesses.h"
#include "transform/fragments/invert.h"
#include "transform/rewrite/folds.h"

namespace codegen {
namespace {

// Trips between two checkpoints, and the checkpoints that one pass finds.
constexpr int64_t kCheckpointTrips = 32;
constexpr int64_t kCheckpointsPerPass = 64;
constexpr int64_t kMaxFormulaSize = 128;

// An element that one trip of a loop passes on to the next.
struct Cell {
  Buffer buffer;
  std::vector<Expr> indices;
};

// Puts variables in the place of cells.
class CellsAsVariables : public Cloner {
 public:
  CellsAsVariables(const std::vector<Cell>& cells, const std::vector<Buffer>& variables,
                   const Accesses& accesses)
      : cells_(cells), variables_(variables), accesses_(accesses) {}

 protected:
  using Cloner::VisitExpr_;
  using Cloner::VisitStmt_;

  Expr VisitExpr_(const LoadNode* node) override {
    const Buffer variable = VariableOf(node->buffer, node->indices);
    if (!variable) return Cloner::VisitExpr_(node);
    return MakeLoad(variable, {}, VisitOptional(node->mask), node->location);
  }
  Stmt VisitStmt_(const StoreNode* node) override {
    const Buffer variable = VariableOf(node->buffer, node->indices);
    if (!variable) return Cloner::VisitStmt_(node);
    return MakeStore(variable, {}, VisitExpr(node->value), VisitOptional(node->mask),
                     node->location);
  }

 private:
  Buffer VariableOf(const Buffer& buffer, const std::vector<Expr>& indices) const {
    for (size_t i = 0; i < cells_.size(); ++i) {
      if (cells_[i].buffer == buffer && Equal(cells_[i].indices, accesses_.Resolve(indices))) {
        return variables_[i];
      }
    }
    return nullptr;
  }

  const std::vector<Cell>& cells_;
  const std::vector<Buffer>& variables_;
  const Accesses& accesses_;
};

// A serial loop as passes that save its cells every few trips, and a parallel loop in which each
// trip starts from the checkpoint before it. Every value is computed as the loop would compute it.
class Replay {
 public:
  // `advance` is as much of the loop's body as the cells need.
  Replay(const ForNode& loop, const Accesses& accesses, std::vector<Cell> cells, Stmt advance)
      : loop_(loop), accesses_(accesses), cells_(std::move(cells)), advance_(std::move(advance)) {
    const bool is_cheap = !Contains(advance_, StmtKind::kFor) &&
                          !Contains(advance_, StmtKind::kReduce) &&
                          !Contains(advance_, StmtKind::kWhile);
    spacing_ = is_cheap ? kCheckpointTrips : 1;
    per_pass_ = is_cheap ? kCheckpointsPerPass : 1;
  }

  Stmt Build(const Expr& trips) {
    const Expr last = CeilDiv(trips, MakeIndex(spacing_));
    std::vector<Stmt> stmts;
    std::vector<Stmt> restore;
    for (const Cell& cell : cells_) {
      const Buffer saved = MakeBuffer(
          {.name = cell.buffer->name + "_saved", .type = cell.buffer->type, .shape = {last + 1}});
      saved_.push_back(saved);
      stmts.push_back(MakeAlloc(saved));
      stmts.push_back(MakeStore(saved, {MakeIndex(0)}, MakeLoad(cell.buffer, cell.indices)));
      restore.push_back(MakeStore(cell.buffer, cell.indices, MakeLoad(saved, {last})));
    }
    stmts.push_back(SaveCheckpoints(last));

    const Axis trip{MakeVar(loop_.axis.var->name), loop_.axis.begin, loop_.axis.end};
    std::vector<Stmt> body;
    const std::vector<Buffer> state =
        Resume((trip.var - trip.begin) / spacing_, (trip.var - trip.begin) % spacing_, body);
    body.push_back(CopyAt(loop_.body, trip.var, state));
    stmts.push_back(MakeFor(trip, true, MakeBlock(std::move(body)), loop_.location));
    stmts.insert(stmts.end(), restore.begin(), restore.end());
    return MakeBlock(std::move(stmts));
  }

 private:
  Stmt CopyAt(const Stmt& body, const Expr& trip, const std::vector<Buffer>& state) const {
    CellsAsVariables copier(cells_, state, accesses_);
    copier.Replace(loop_.axis.var, trip);
    return copier.VisitStmt(body);
  }

  // Gives variables that hold the cells `count` trips after a checkpoint.
  std::vector<Buffer> Resume(const Expr& checkpoint, const Expr& count,
                             std::vector<Stmt>& stmts) const {
    std::vector<Buffer> state;
    for (size_t i = 0; i < cells_.size(); ++i) {
      state.push_back(MakeVariable(cells_[i].buffer->name, saved_[i]->type));
      stmts.push_back(MakeAlloc(state.back(), MakeLoad(saved_[i], {checkpoint})));
    }
    const Axis step = MakeAxis("step", count);
    const Expr trip = loop_.axis.begin + checkpoint * spacing_ + step.var;
    stmts.push_back(MakeFor(step, false, CopyAt(advance_, trip, state), loop_.location));
    return state;
  }

  Stmt SaveCheckpoints(const Expr& last) const {
    const Axis pass = MakeAxis("pass", CeilDiv(last, MakeIndex(per_pass_)));
    const Expr from = pass.var * per_pass_;
    const Axis ahead = MakeAxis("ahead", MakeIndex(per_pass_));
    const Expr to = from + ahead.var + 1;
    std::vector<Stmt> body;
    const std::vector<Buffer> state =
        Resume(from, Min((ahead.var + 1) * spacing_, ExtentOf(loop_.axis) - from * spacing_), body);
    for (size_t i = 0; i < state.size(); ++i) {
      body.push_back(MakeStore(saved_[i], {to}, MakeLoad(state[i]), {}, loop_.location));
    }
    return MakeFor(pass, false, MakeFor(ahead, true, MakeIf(to <= last, MakeBlock(body))));
  }

  const ForNode& loop_;
  const Accesses& accesses_;
  std::vector<Cell> cells_;
  Stmt advance_;
  int64_t spacing_;
  int64_t per_pass_;
  std::vector<Buffer> saved_;
};

// Whether `value` is a small formula in ramps, which is then a formula in the lane as well.
bool IsLaneFormula(const Expr& value) {
  if (!value.is_pure() || value->size > kMaxFormulaSize) return false;
  if (!value.type().is_vector() || value.As<RampNode>() || value.As<BroadcastNode>()) return true;
  const auto* node = value.As<OpNode>();
  return node != nullptr && std::ranges::all_of(node->args, IsLaneFormula);
}

// Lane `lane` of a value that is a variable or a formula.
Expr PickLane(const Expr& value, const Var& lane) {
  if (!value || !value.type().is_vector()) return value;
  if (const auto* broadcast = value.As<BroadcastNode>()) return broadcast->value;
  if (const auto* node = value.As<OpNode>()) {
    std::vector<Expr> args = node->args;
    for (Expr& arg : args) arg = PickLane(arg, lane);
    return MakeOp(node->op, std::move(args), node->exact, node->location);
  }
  if (const auto* ramp = value.As<RampNode>()) {
    return ramp->base + ramp->stride * MakeCast(ramp->base.type(), lane);
  }
  Expr picked = MakeExtract(value, 0);
  for (int i = 1; i < value.type().lanes; ++i) {
    picked = Select(Eq(lane, i), MakeExtract(value, i), picked);
  }
  return picked;
}

class LoopExposer : public IRMutator {
 public:
  LoopExposer(OuterScope& outer, const Target& target)
      : outer_(outer), analyzer_(outer.analyzer()), target_(target) {}

 protected:
  using IRMutator::VisitStmt_;

  Stmt VisitStmt_(const AllocNode* node) override {
    if (IsSmall(node->buffer) && parallel_depth_ > 0) private_.insert(node->buffer.get());
    return Stmt(node);
  }

  Stmt VisitStmt_(const StoreNode* node) override {
    const int lanes = node->value.type().lanes;
    if (lanes == node->buffer->type.lanes || private_.contains(node->buffer.get())) {
      return Stmt(node);
    }
    std::vector<Stmt> stmts;
    const Axis lane = MakeAxis("lane", MakeIndex(lanes));
    const auto pick = [&](const Expr& value) {
      if (!value || IsLaneFormula(value)) return PickLane(value, lane.var);
      const auto* broadcast = value.As<BroadcastNode>();
      return PickLane(NameValue(broadcast != nullptr ? broadcast->value : value, "lanes", stmts),
                      lane.var);
    };
    std::vector<Expr> indices;
    for (const Expr& index : node->indices) indices.push_back(pick(index));
    const Expr value = pick(node->value);
    const Stmt store = MakeStore(node->buffer, indices, value, pick(node->mask), node->location);
    stmts.push_back(MakeFor(lane, true, store, node->location));
    return MakeBlock(std::move(stmts));
  }

  Stmt VisitStmt_(const ScanNode* node) override {
    if (!FillsMemory(node->consumer)) return SerializeFold(node->fold, node->consumer);
    return MakeScan(node->fold, VisitInside(node->fold.axes[0], true, node->consumer),
                    node->location);
  }

  Stmt VisitStmt_(const WhileNode* node) override {
    const bool was_bounded = std::exchange(is_bounded_, false);
    Stmt result = IRMutator::VisitStmt_(node);
    is_bounded_ = was_bounded;
    return result;
  }

  Stmt VisitStmt_(const ForNode* node) override {
    Axis axis = node->axis;
    bool parallel = node->parallel && FillsMemory(node->body);
    if (!node->parallel && FillsMemory(node->body)) {
      const Accesses accesses(node->body, outer_);
      const std::optional<std::vector<Cell>> cells = FindCells(axis, accesses);
      parallel = cells && cells->empty();
      if (const Stmt replay = cells && !parallel ? TryReplay(*node, accesses, *cells) : Stmt()) {
        return VisitStmt(replay);
      }
    }
    if (parallel || axis.binding != Binding::kUnrolled) axis.binding = Binding::kNone;
    return MakeFor(axis, parallel, VisitInside(axis, parallel, node->body), node->location);
  }

 private:
  bool FillsMemory(const Stmt& body) const {
    const auto is_shared = [&](const Buffer& buffer) { return !private_.contains(buffer.get()); };
    return std::ranges::any_of(FindFreeUses(body).writes, is_shared) ||
           (parallel_depth_ == 0 && Contains(body, StmtKind::kFault));
  }

  Stmt VisitInside(const Axis& axis, bool parallel, const Stmt& body) {
    const Analyzer::Scope scope(analyzer_);
    const Axis hull{axis.var, outer_.LowerBound(axis.begin, around_),
                    outer_.UpperBound(axis.end, around_)};
    const bool has_hull = hull.begin && hull.end;
    const bool was_bounded = std::exchange(is_bounded_, is_bounded_ && has_hull);
    analyzer_.EnterAxis(axis);
    if (has_hull) around_.push_back(hull);
    parallel_depth_ += parallel ? 1 : 0;
    Stmt result = VisitStmt(body);
    parallel_depth_ -= parallel ? 1 : 0;
    if (has_hull) around_.pop_back();
    is_bounded_ = was_bounded;
    return result;
  }

  // What the trips pass on to each other. None if that is more than a few fixed elements.
  std::optional<std::vector<Cell>> FindCells(const Axis& axis, const Accesses& accesses) {
    std::vector<Cell> cells;
    for (const Buffer& buffer : accesses.written()) {
      const BufferSet root = outer_.RootsOf({buffer});
      const auto is_alias = [&](const MemoryAccess& access) {
        return access.buffer != buffer && outer_.Overlaps({access.buffer}, root);
      };
      if (std::ranges::any_of(accesses.all(), is_alias)) return std::nullopt;
      if (!IsSeparate(buffer, axis, accesses) && !AddCells(buffer, axis, accesses, cells)) {
        return std::nullopt;
      }
    }
    return cells;
  }

  // Whether no two trips touch the same element.
  bool IsSeparate(const Buffer& buffer, const Axis& axis, const Accesses& accesses) {
    if (!axis.begin.is_pure() || !axis.end.is_pure()) return false;
    std::vector<Equation> equations;
    for (const Expr& index : accesses.CommonIndices(accesses.Of(buffer))) {
      if (index && Uses(index, axis.var)) equations.push_back({index, MakeVar("at")});
    }
    if (equations.empty()) return false;
    const Inverse inverse = Invert({axis}, equations, analyzer_);
    return inverse.unsolved.empty() && inverse.requirements.empty();
  }

  bool AddCells(const Buffer& buffer, const Axis& axis, const Accesses& accesses,
                std::vector<Cell>& cells) {
    const std::vector<MemoryAccess> all = accesses.Of(buffer);
    const std::vector<Expr> common = accesses.CommonIndices(all);
    for (const MemoryAccess& access : all) {
      for (size_t i = 0; i < common.size(); ++i) {
        const Expr& index = access.indices[i];
        const bool is_fixed = common[i] ? !Uses(index, axis.var) : index->kind == ExprKind::kIntImm;
        if (!is_fixed || !analyzer_.CanProve(And(index >= 0, index < buffer->shape[i]))) {
          return false;
        }
      }
      const auto is_same = [&](const Cell& cell) {
        return cell.buffer == buffer && Equal(cell.indices, access.indices);
      };
      if (std::ranges::none_of(cells, is_same)) cells.push_back({buffer, access.indices});
    }
    return !buffer->type.is_vector();
  }

  Stmt TryReplay(const ForNode& loop, const Accesses& accesses, const std::vector<Cell>& cells) {
    const auto is_cell = [&](const Buffer& buffer) {
      return std::ranges::count(cells, buffer, &Cell::buffer) > 0;
    };
    const Expr trips = outer_.MaxTrips(loop.axis, around_);
    if (target_.fragments != FragmentUse::kOnly || !is_bounded_ || !trips ||
        analyzer_.CanProve(trips <= kCheckpointTrips) || HasParallelWork(loop.body) ||
        std::ranges::all_of(accesses.written(), is_cell)) {
      return {};
    }
    const Stmt advance = Slice(loop.body, [&](const Stmt& effect) {
      return effect->kind == StmtKind::kStore && is_cell(effect.As<StoreNode>()->buffer);
    });
    return Replay(loop, accesses, cells, advance).Build(trips);
  }

  OuterScope& outer_;
  Analyzer& analyzer_;
  const Target& target_;
  BufferSet private_;
  // The enclosing loops with uniform bounds, and whether those are all of them.
  std::vector<Axis> around_;
  bool is_bounded_ = true;
  int parallel_depth_ = 0;
};

}  // namespace

Stmt ExposeParallelLoops(const Stmt& work, OuterScope& outer, const Target& target) {
  return LoopExposer(outer, target).VisitStmt(work);
}

}  // namespace codegen
