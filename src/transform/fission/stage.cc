#include "transform/fission/stage.h"

#include <algorithm>
#include <unordered_map>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "transform/rewrite/folds.h"

namespace codegen {
namespace {

constexpr int64_t kMaxSmallElements = 64;
constexpr int64_t kMaxInlinedSize = 48;

class IndexInliner : public IRMutator {
 public:
  explicit IndexInliner(const Stmt& body) {
    ForEachStmt(body, [&](const Stmt& stmt) {
      if (const auto* store = stmt.As<StoreNode>()) changing_.insert(store->buffer.get());
      if (const auto* atomic = stmt.As<AtomicNode>()) changing_.insert(atomic->buffer.get());
      if (const auto* view = stmt.As<ViewNode>()) changing_.insert(view->base.get());
    });
  }

 protected:
  using IRMutator::VisitExpr_;
  using IRMutator::VisitStmt_;

  Axis VisitAxis(const Axis& axis) override {
    varying_.insert(axis.var.get());
    return IRMutator::VisitAxis(axis);
  }

  Stmt VisitStmt_(const LetNode* node) override {
    const Stmt result = IRMutator::VisitStmt_(node);
    const Expr& value = result.As<LetNode>()->value;
    const bool is_inlined = value.type().is_index() && value.is_pure() &&
                            value->size <= kMaxInlinedSize && (depth_ > 0 || Uses(value, varying_));
    if (!is_inlined) return result;
    Replace(node->var, value);
    return MakeBlock();
  }

  Stmt VisitStmt_(const ForNode* node) override {
    ++depth_;
    Stmt result = IRMutator::VisitStmt_(node);
    --depth_;
    return result;
  }

  Stmt VisitStmt_(const AllocNode* node) override {
    const Buffer& buffer = node->buffer;
    if (!node->init || changing_.contains(buffer.get())) return IRMutator::VisitStmt_(node);
    const Var var = MakeVar(buffer->name, buffer->type, node->location);
    constants_[buffer.get()] = var;
    return MakeLet(var, VisitExpr(node->init), node->location);
  }

  Expr VisitExpr_(const LoadNode* node) override {
    const auto found = constants_.find(node->buffer.get());
    if (found == constants_.end()) return IRMutator::VisitExpr_(node);
    if (!node->mask) return found->second;
    return Select(VisitExpr(node->mask), found->second, MakeConstant(node->type, 0));
  }

 private:
  BufferSet changing_;
  VarSet varying_;
  std::unordered_map<const BufferNode*, Var> constants_;
  int depth_ = 0;
};

}  // namespace

Stmt Stage::FullBody() const {
  if (context.empty()) return body;
  VarSet needed;
  const auto need = [&](const FreeUses& uses) {
    for (const Var& var : uses.vars) needed.insert(var.get());
  };
  need(FindFreeUses(body));
  std::vector<Stmt> reversed = {body};
  const auto in_order = [&] { return MakeBlock({reversed.rbegin(), reversed.rend()}); };
  for (auto step = context.rbegin(); step != context.rend(); ++step) {
    if (!step->var) {
      reversed = {MakeIf(step->value, in_order())};
    } else if (needed.contains(step->var.get())) {
      reversed.push_back(MakeLet(step->var, step->value));
    } else {
      continue;
    }
    need(FindFreeUses(step->value));
  }
  return in_order();
}

Stmt Stage::ToStmt() const { return Clone(MakeParallel(axes, FullBody(), body->location)); }

std::vector<Expr> Stage::Extents() const {
  std::vector<Expr> extents;
  extents.reserve(axes.size());
  for (const Axis& axis : axes) extents.push_back(TripsOf(axis));
  return extents;
}

Expr Stage::Resolve(const Expr& index) const {
  Expr result = index;
  for (auto step = context.rbegin(); step != context.rend(); ++step) {
    if (step->var && step->var.type() == kIndex && result->size <= 8 * kMaxInlinedSize) {
      result = Substitute(result, {{step->var, step->value}});
    }
  }
  return result;
}

Axis Stage::Resolve(const Axis& axis) const {
  return {axis.var, Resolve(axis.begin), Resolve(axis.end), axis.binding};
}

Expr ProductOf(const std::vector<Expr>& extents) {
  Expr product;
  for (const Expr& extent : extents) product = product ? product * extent : extent;
  return product ? product : MakeIndex(1);
}

bool IsSmall(const Buffer& buffer) {
  if (buffer->scope == Scope::kGlobal || buffer->scope == Scope::kShared ||
      buffer->storage != Storage::kLinear) {
    return false;
  }
  int64_t elements = 1;
  for (const Expr& extent : buffer->shape) {
    const std::optional<int64_t> size = AsInt(extent);
    if (!size || *size > kMaxSmallElements) return false;
    elements = std::min(elements * std::max<int64_t>(*size, 0), kMaxSmallElements + 1);
  }
  return elements <= kMaxSmallElements;
}

Stmt InlineIndexDefinitions(const Stmt& body) { return IndexInliner(body).VisitStmt(body); }

}  // namespace codegen
