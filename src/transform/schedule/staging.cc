#include "transform/schedule/staging.h"

#include <algorithm>
#include <functional>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "transform/rewrite/folds.h"

namespace codegen {
namespace {

// A load, with its indices in terms of the inner loops and of what is defined outside the body.
struct LoadSite {
  const LoadNode* load;
  std::vector<Expr> indices;
  std::vector<Axis> axes;
};

class LoadRewriter : public IRMutator {
 public:
  LoadRewriter(Buffer buffer, std::function<Expr(const LoadSite&)> rewrite)
      : buffer_(std::move(buffer)), rewrite_(std::move(rewrite)) {}

  Stmt Run(const Stmt& body) {
    const FreeUses uses = FindFreeUses(body);
    if (uses.Writes(buffer_)) throw Error("the loop writes '" + buffer_->name + "'");
    if (!uses.Reads(buffer_)) throw Error("the loop does not read '" + buffer_->name + "'");
    if (Contains(body, StmtKind::kView) || buffer_->shape.empty()) {
      throw Error("it applies to arrays, in loops without views");
    }
    return VisitStmt(body);
  }

  Stmt VisitStmt(const Stmt& stmt) override {
    const size_t depth = axes_.size();
    Stmt result = IRMutator::VisitStmt(stmt);
    axes_.resize(depth);
    return result;
  }

 protected:
  Var DefineVar(const Var& var, DataType type) override {
    inner_.insert(var.get());
    return IRMutator::DefineVar(var, type);
  }

  Axis VisitAxis(const Axis& axis) override {
    const Axis resolved{axis.var, definitions_.VisitExpr(axis.begin),
                        definitions_.VisitExpr(axis.end)};
    Axis result = IRMutator::VisitAxis(axis);
    if (IsKnownOutside(resolved.begin) && IsKnownOutside(resolved.end)) {
      axes_.push_back(resolved);
      inner_.erase(axis.var.get());
      loops_.insert(axis.var.get());
    }
    return result;
  }

  Stmt VisitStmt_(const LetNode* node) override {
    constexpr int64_t kMaxResolvedSize = 512;
    const Expr value = definitions_.VisitExpr(node->value);
    if (value.is_pure() && value->size <= kMaxResolvedSize) definitions_.Replace(node->var, value);
    return IRMutator::VisitStmt_(node);
  }

  Expr VisitExpr_(const LoadNode* node) override {
    if (node->buffer != buffer_) return IRMutator::VisitExpr_(node);
    LoadSite site{node, {}, axes_};
    for (const Expr& index : node->indices) {
      site.indices.push_back(definitions_.VisitExpr(index));
      const Expr& resolved = site.indices.back();
      if (node->mask || resolved.type().is_vector() || !resolved.is_pure() ||
          Uses(resolved, inner_)) {
        throw Error("an index of '" + buffer_->name +
                    "' is a vector, or depends on data or on a loop with varying bounds");
      }
    }
    return rewrite_(site);
  }

 private:
  bool IsKnownOutside(const Expr& bound) const {
    return bound.is_pure() && !Uses(bound, inner_) && !Uses(bound, loops_);
  }

  Buffer buffer_;
  std::function<Expr(const LoadSite&)> rewrite_;
  IRMutator definitions_;
  std::vector<Axis> axes_;
  // Defined in the body: the loops that a copy can repeat, and all else.
  VarSet loops_;
  VarSet inner_;
};

Expr InRange(const Buffer& buffer, const std::vector<Expr>& indices) {
  Expr inside = MakeBool(true);
  for (size_t i = 0; i < indices.size(); ++i) {
    inside = And(inside, And(indices[i] >= 0, indices[i] < buffer->shape[i]));
  }
  return inside;
}

std::vector<Interval> BoxOfLoads(const Stmt& body, const Buffer& buffer, Analyzer& analyzer) {
  std::vector<Interval> box(buffer->shape.size());
  LoadRewriter(buffer, [&](const LoadSite& site) {
    for (size_t i = 0; i < box.size(); ++i) {
      const Interval reach = analyzer.IntervalOver(site.indices[i], site.axes);
      if (!reach.min || !reach.max) throw Error("an index of '" + buffer->name + "' has no bounds");
      box[i].min = analyzer.Simplify(box[i].min ? Min(box[i].min, reach.min) : reach.min);
      box[i].max = analyzer.Simplify(box[i].max ? Max(box[i].max, reach.max) : reach.max);
    }
    return Expr(site.load);
  }).Run(body);
  return box;
}

}  // namespace

Panel::Panel(const std::string& name, DataType type, std::vector<Axis> axes)
    : axes_(std::move(axes)) {
  BufferNode buffer{.name = name, .type = type};
  for (const Axis& axis : axes_) buffer.shape.push_back(TripsOf(axis));
  buffer_ = MakeBuffer(std::move(buffer));
}

Expr Panel::Load() const { return MakeLoad(buffer_, Position()); }

Stmt Panel::Fill(const Expr& value, const Expr& condition, const std::vector<Axis>& order) const {
  Stmt nest = MakeStore(buffer_, Position(), value);
  // Outside the loops that it does not depend on, the condition is tested once.
  bool is_tested = false;
  Substitution names;
  for (size_t i = order.size(); i-- > 0;) {
    if (!is_tested && Uses(condition, order[i].var)) {
      nest = MakeIf(condition, nest);
      is_tested = true;
    }
    Axis axis = order[i];
    axis.var = MakeVar(buffer_->name + "_" + axis.var->name);
    names.emplace_back(order[i].var, axis.var);
    nest = MakeFor(std::move(axis), true, nest);
  }
  return MakeBlock(
      {MakeAlloc(buffer_), Substitute(is_tested ? nest : MakeIf(condition, nest), names)});
}

std::vector<Expr> Panel::Position() const {
  std::vector<Expr> position;
  position.reserve(axes_.size());
  for (const Axis& axis : axes_) position.push_back(axis.var - axis.begin);
  return position;
}

Stmt StageBox(const Stmt& body, const Buffer& buffer, Analyzer& analyzer, int padding) {
  std::vector<Interval> box = BoxOfLoads(body, buffer, analyzer);
  BufferNode description{.name = buffer->name + "_tile", .type = buffer->type};
  std::vector<Axis> axes;
  std::vector<Expr> position;
  std::vector<Expr> source;
  for (Interval& side : box) {
    Expr extent = analyzer.Simplify(Max(side.max - side.min + 1, 0));
    if (!AsInt(extent)) {
      // However its ends vary, a box within the buffer has a size that a launch can bound.
      side.min = analyzer.Simplify(Max(side.min, 0));
      const Expr& whole = buffer->shape[axes.size()];
      extent = analyzer.Simplify(Max(Min(side.max - side.min + 1, whole), 0));
    }
    axes.push_back(MakeAxis(description.name + std::to_string(axes.size()), extent));
    description.shape.push_back(extent);
    position.push_back(axes.back().var);
    source.push_back(side.min + axes.back().var);
  }
  description.shape.back() = analyzer.Simplify(description.shape.back() + padding);
  const Buffer tile = MakeBuffer(std::move(description));
  const Stmt copy =
      MakeIf(InRange(buffer, source), MakeStore(tile, position, MakeLoad(buffer, source)));

  const Stmt reader = LoadRewriter(buffer, [&](const LoadSite& site) {
                        std::vector<Expr> indices = site.indices;
                        for (size_t i = 0; i < box.size(); ++i) {
                          indices[i] = analyzer.Simplify(indices[i] - box[i].min);
                        }
                        return MakeLoad(tile, std::move(indices), {}, site.load->location);
                      }).Run(body);
  return MakeBlock({MakeAlloc(tile), MakeParallel(axes, copy), reader});
}

Stmt PackLoads(const Stmt& body, const Buffer& buffer) {
  std::vector<Stmt> stmts;
  const auto pack = [&](const LoadSite& site) {
    const Expr value = MakeLoad(buffer, site.indices, {}, site.load->location);
    std::vector<Axis> axes = site.axes;
    std::erase_if(axes, [&](const Axis& axis) { return !Uses(value, axis.var); });
    const Panel panel(buffer->name + "_packed", buffer->type, axes);
    stmts.push_back(panel.Fill(value, InRange(buffer, site.indices), axes));
    return panel.Load();
  };
  const Stmt reader = LoadRewriter(buffer, pack).Run(body);
  stmts.push_back(reader);
  return MakeBlock(std::move(stmts));
}

Stmt CacheElement(const ForNode& loop, const Buffer& buffer) {
  const Stmt whole(&loop);
  const Stmt last = IsEmpty(loop.body) ? loop.body : Statements(loop.body).back();
  const auto* update = last.As<StoreNode>();
  if (loop.parallel || update == nullptr || update->buffer != buffer || update->mask ||
      update->value.type().is_vector() || Contains(whole, StmtKind::kBarrier)) {
    throw Error("the loop must be serial, and end with a store to '" + buffer->name + "'");
  }
  const FreeUses outside = FindFreeUses(whole);
  const std::vector<Var> needed = FindFreeUses(MakeLoad(buffer, update->indices)).vars;
  const auto is_pure = [](const Expr& index) { return index.is_pure(); };
  if (!std::all_of(update->indices.begin(), update->indices.end(), is_pure) ||
      !std::all_of(needed.begin(), needed.end(), [&](const Var& v) { return outside.Uses(v); })) {
    throw Error("the element of '" + buffer->name + "' changes within the loop");
  }

  const Buffer cached = MakeVariable(buffer->name + "_cached", buffer->type);
  class Redirector : public IRMutator {
   public:
    Redirector(const StoreNode& update, Buffer cached)
        : update_(update), cached_(std::move(cached)) {}

   protected:
    bool IsCached(const Buffer& buffer, const std::vector<Expr>& indices) const {
      return buffer == update_.buffer && Equal(indices, update_.indices);
    }
    Expr VisitExpr_(const LoadNode* node) override {
      const bool is_cached = IsCached(node->buffer, node->indices) && !node->mask;
      return is_cached ? MakeLoad(cached_) : IRMutator::VisitExpr_(node);
    }
    Stmt VisitStmt_(const StoreNode* node) override {
      if (!IsCached(node->buffer, node->indices) || node->mask) return IRMutator::VisitStmt_(node);
      return MakeStore(cached_, {}, VisitExpr(node->value), {}, node->location);
    }

   private:
    const StoreNode& update_;
    Buffer cached_;
  };
  const Stmt body = Redirector(*update, cached).VisitStmt(loop.body);
  const FreeUses left = FindFreeUses(body);
  if (left.Reads(buffer) || left.Writes(buffer)) {
    throw Error("the loop touches other elements of '" + buffer->name + "'");
  }
  const Expr initial = left.Reads(cached) ? MakeLoad(buffer, update->indices) : Expr();
  return MakeIf(
      loop.axis.begin < loop.axis.end,
      MakeBlock({MakeAlloc(cached, initial), MakeFor(loop.axis, false, body, loop.location),
                 MakeStore(buffer, update->indices, MakeLoad(cached))}));
}

}  // namespace codegen
