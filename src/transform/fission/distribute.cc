// Fission::Distribute, and the buffers that carry values across its cuts.

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "codegen/ir/make.h"
#include "transform/fission/fission.h"
#include "transform/fission/slice.h"
#include "transform/rewrite/folds.h"

namespace codegen {
namespace {

// Nodes of a value, with those of the values behind it, that cost less than a trip through memory.
constexpr int64_t kMaxRecomputedSize = 160;

[[noreturn]] void RefuseToKeep(const Buffer& buffer, const char* reason) {
  throw UnsupportedError(
      "scatter", fmt::format("'{}' cannot be kept between passes: {}", buffer->name, reason),
      buffer->location);
}

// Gives buffers of one iteration a leading dimension for each axis.
class Expander : public IRMutator {
 public:
  Expander(OuterScope& outer, const Stage& stage) : outer_(outer), stage_(stage) {
    for (const Axis& axis : stage.axes) {
      extents_.push_back(outer.analyzer().Simplify(TripsOf(axis)));
      position_.push_back(AsInt(axis.begin) == 0 ? Expr(axis.var) : axis.var - axis.begin);
    }
  }

  // Gives the allocation that stands for those of all iterations.
  Stmt Expand(const Buffer& buffer) {
    const DataType type = buffer->type.element();
    const bool is_global = buffer->scope == Scope::kGlobal ||
                           (buffer->scope == Scope::kAuto && !buffer->shape.empty());
    if (extents_.empty() && is_global && IsUniform(buffer)) {
      return MakeAlloc(buffer, {}, buffer->location);
    }
    BufferNode wide{.name = buffer->name, .type = type, .shape = extents_};
    if (extents_.empty()) wide.scope = Scope::kGlobal;
    wide.location = buffer->location;
    if (extents_.empty()) wide.storage = buffer->storage;
    for (const Expr& extent : buffer->shape) {
      const Expr most = outer_.MaxTrips({{}, MakeIndex(0), stage_.Resolve(extent)}, stage_.axes);
      if (!most) RefuseToKeep(buffer, "its size has no bound");
      wide.shape.push_back(most);
    }
    if (buffer->type.is_vector()) wide.shape.push_back(MakeIndex(buffer->type.lanes));
    const Buffer& result = expanded_[buffer] = MakeBuffer(std::move(wide));
    return MakeBlock(
        {outer_.CheckCountable(ProductOf(result->shape), "the temporary '" + buffer->name + "'",
                               buffer->location),
         MakeAlloc(result, {}, buffer->location)});
  }

  Stmt MoveOut(const ViewNode& node) {
    if (!IsUniform(node.view)) RefuseToKeep(node.view, "its shape varies");
    const auto found = expanded_.find(node.base);
    if (found == expanded_.end()) return Stmt(&node);
    if (!extents_.empty() || found->second->type != node.base->type.element()) {
      RefuseToKeep(node.view, "it is a view of a local buffer");
    }
    return MakeView(node.view, found->second, node.location);
  }

 protected:
  using IRMutator::VisitExpr_;
  using IRMutator::VisitStmt_;

  Expr VisitExpr_(const LoadNode* node) override {
    const auto found = expanded_.find(node->buffer);
    if (found == expanded_.end()) return IRMutator::VisitExpr_(node);
    return MakeLoad(found->second, Indices(node->buffer, node->indices), VisitOptional(node->mask),
                    node->location);
  }

  Stmt VisitStmt_(const StoreNode* node) override {
    const auto found = expanded_.find(node->buffer);
    if (found == expanded_.end()) return IRMutator::VisitStmt_(node);
    return MakeStore(found->second, Indices(node->buffer, node->indices), VisitExpr(node->value),
                     VisitOptional(node->mask), node->location);
  }

  Stmt VisitStmt_(const AtomicNode* node) override {
    const auto found = expanded_.find(node->buffer);
    if (found == expanded_.end()) return IRMutator::VisitStmt_(node);
    std::vector<Expr> indices = Indices(node->buffer, node->indices);
    const Expr value = VisitExpr(node->value);
    if (!node->previous) {
      return MakeAtomic(node->op, found->second, std::move(indices), value, node->location);
    }
    return MakeCompareExchange(node->previous, found->second, std::move(indices),
                               VisitExpr(node->expected), value, node->location);
  }

  Stmt VisitStmt_(const ViewNode* node) override {
    return expanded_.contains(node->base) ? MoveOut(*node) : IRMutator::VisitStmt_(node);
  }

 private:
  bool IsUniform(const Buffer& buffer) const {
    const auto is_uniform = [&](const Expr& expr) { return outer_.IsUniform(expr); };
    return std::all_of(buffer->shape.begin(), buffer->shape.end(), is_uniform) &&
           std::all_of(buffer->strides.begin(), buffer->strides.end(), is_uniform);
  }

  std::vector<Expr> Indices(const Buffer& buffer, const std::vector<Expr>& own) {
    std::vector<Expr> indices = position_;
    for (const Expr& index : own) indices.push_back(VisitExpr(index));
    if (buffer->type.is_vector()) {
      indices.push_back(MakeRamp(MakeIndex(0), MakeIndex(1), buffer->type.lanes));
    }
    return indices;
  }

  OuterScope& outer_;
  const Stage& stage_;
  std::vector<Expr> extents_;
  std::vector<Expr> position_;
  std::unordered_map<Buffer, Buffer> expanded_;
};

std::vector<Var> DefinedBy(const Stmt& stmt) {
  if (const auto* let = stmt.As<LetNode>()) return {let->var};
  if (const auto* reduce = stmt.As<ReduceNode>()) return reduce->fold.results;
  const auto* atomic = stmt.As<AtomicNode>();
  if (atomic != nullptr && atomic->previous) return {atomic->previous};
  return {};
}

class Distributor {
 public:
  Distributor(OuterScope& outer, const Stage& stage)
      : outer_(outer), stage_(stage), expander_(outer, stage) {}

  Stmt Run(const std::vector<Stmt>& parts, const StageRewrite& next) {
    for (size_t part = 0; part < parts.size(); ++part) {
      for (const Stmt& stmt : Statements(parts[part])) AddItem(stmt, part);
    }
    ChooseRecomputed();
    FindLastUses();

    // Uniform definitions go first, since the outer scope knows all of them already.
    for (const Item& item : items_) {
      if (item.is_uniform) result_.push_back(item.stmt);
    }
    Stage piece = stage_;
    for (size_t i = 0; i < items_.size(); ++i) {
      Place(items_[i]);
      if (i + 1 < items_.size() && items_[i + 1].part == items_[i].part) continue;
      piece.body = WithoutDeadCode(MakeBlock(std::move(inside_)));
      if (!IsEmpty(piece.body)) result_.push_back(next(piece));
      piece.context.insert(piece.context.end(), carried_.begin(), carried_.end());
      inside_.clear();
      carried_.clear();
    }
    return MakeBlock(std::move(result_));
  }

 private:
  struct Item {
    Stmt stmt;
    size_t part;
    FreeUses uses;
    bool is_uniform = false;
    bool is_recomputed = false;
  };

  void AddItem(const Stmt& stmt, size_t part) {
    items_.push_back({stmt, part, FindFreeUses(stmt)});
    if (const auto* view = stmt.As<ViewNode>()) {
      outer_.DefineView(*view);
      viewed_.insert(view->base.get());
    }
    if (const auto* alloc = stmt.As<AllocNode>()) changing_.insert(alloc->buffer.get());
    changing_.merge(outer_.RootsOf(items_.back().uses.writes));
  }

  void ChooseRecomputed() {
    constexpr int64_t kNever = kMaxRecomputedSize + 1;
    std::unordered_map<const VarNode*, int64_t> costs;
    for (Item& item : items_) {
      const auto* let = item.stmt.As<LetNode>();
      if (let != nullptr && outer_.IsUniform(let->value)) {
        item.is_uniform = true;
        outer_.Define(let->var, let->value);
        continue;
      }
      int64_t cost = kNever;
      if (let != nullptr && !outer_.Overlaps(item.uses.reads, changing_)) {
        cost = std::min(let->value->size, kNever);
        for (const Var& var : item.uses.vars) {
          const auto found = costs.find(var.get());
          if (found != costs.end()) cost = std::min(cost + found->second, kNever);
        }
        // Extents and subscripts may be made of such an index, and must not come from memory.
        item.is_recomputed = cost < kNever || (let->var.type() == kIndex && let->value.is_pure());
      }
      for (const Var& var : DefinedBy(item.stmt)) costs[var.get()] = cost;
    }
  }

  void FindLastUses() {
    for (auto item = items_.rbegin(); item != items_.rend(); ++item) {
      size_t until = item->part;
      if (item->is_recomputed) {
        until = std::max(until, last_use_[item->stmt.As<LetNode>()->var.get()]);
      }
      const auto note = [&](const void* used) {
        size_t& last = last_use_[used];
        last = std::max(last, until);
      };
      for (const Var& var : item->uses.vars) note(var.get());
      for (const Buffer& buffer : item->uses.reads) note(buffer.get());
      for (const Buffer& buffer : item->uses.writes) note(buffer.get());
    }
  }

  void Place(const Item& item) {
    if (item.is_uniform) return;
    if (const auto* view = item.stmt.As<ViewNode>()) {
      result_.push_back(expander_.MoveOut(*view));
      return outer_.DefineView(*result_.back().As<ViewNode>());
    }
    if (const auto* alloc = item.stmt.As<AllocNode>()) {
      const Buffer& buffer = alloc->buffer;
      if (last_use_[buffer.get()] > item.part || viewed_.contains(buffer.get()) ||
          !IsSmall(buffer)) {
        return Keep(buffer, alloc->init);
      }
    }
    inside_.push_back(expander_.VisitStmt(item.stmt));
    const Stmt placed = inside_.back();
    for (const Var& var : DefinedBy(placed)) {
      if (last_use_[var.get()] <= item.part) continue;
      if (item.is_recomputed) {
        carried_.push_back({var, placed.As<LetNode>()->value});
      } else {
        const Buffer kept = MakeVariable(var->name + "_kept", var.type(), var->location);
        Keep(kept, var);
        carried_.push_back({var, expander_.VisitExpr(MakeLoad(kept))});
      }
    }
  }

  void Keep(const Buffer& buffer, const Expr& initial) {
    result_.push_back(expander_.Expand(buffer));
    if (initial) {
      inside_.push_back(expander_.VisitStmt(MakeStore(buffer, {}, initial, {}, buffer->location)));
    }
  }

  OuterScope& outer_;
  const Stage& stage_;
  Expander expander_;
  std::vector<Item> items_;
  BufferSet changing_;
  BufferSet viewed_;
  // The last part that needs each variable and buffer.
  std::unordered_map<const void*, size_t> last_use_;

  std::vector<Stmt> result_;
  // The body of the current part, and the definitions that it leaves to later ones.
  std::vector<Stmt> inside_;
  std::vector<Stage::Step> carried_;
};

}  // namespace

Stmt Fission::Distribute(const Stage& stage, const std::vector<Stmt>& parts,
                         const StageRewrite& next) {
  const OuterScope::Scope scope(outer_);
  return Distributor(outer_, stage).Run(parts, next);
}

}  // namespace codegen
