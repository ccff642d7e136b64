#include "transform/fragments/accesses.h"

#include <algorithm>
#include <utility>

#include "codegen/ir/make.h"
#include "ir/substitute.h"
#include "transform/fission/stage.h"
#include "transform/rewrite/folds.h"

namespace codegen {
namespace {

constexpr int64_t kMaxResolvedSize = 1024;
constexpr int64_t kMaxShortTrips = 16;

}  // namespace

class Accesses::Finder : public IRVisitor {
 public:
  Finder(Accesses& result, const OuterScope& outer) : result_(result), outer_(outer) {}

 protected:
  using IRVisitor::VisitExpr_;
  using IRVisitor::VisitStmt_;

  void DefineVar(const Var& var) override { result_.defined_.insert(var.get()); }
  void DefineBuffer(const Buffer& buffer) override { own_.insert(buffer.get()); }

  void VisitStmt_(const LetNode* node) override {
    IRVisitor::VisitStmt_(node);
    if (node->var.type() != kIndex || !node->value.is_pure()) return;
    const Expr value = result_.Resolve({node->value})[0];
    if (value->size <= kMaxResolvedSize) result_.definitions_[node->var.get()] = value;
  }

  void VisitExpr_(const LoadNode* node) override {
    IRVisitor::VisitExpr_(node);
    if (own_.contains(node->buffer.get())) return;
    Add(node->buffer, node->indices, node->location).is_update =
        store_ != nullptr && store_->buffer == node->buffer && !node->mask &&
        Equal(store_->indices, node->indices);
  }

  void VisitStmt_(const StoreNode* node) override {
    for (const Expr& index : node->indices) VisitExpr(index);
    if (node->mask) VisitExpr(node->mask);
    store_ = node;
    VisitExpr(node->value);
    store_ = nullptr;
    if (own_.contains(node->buffer.get())) return;
    MemoryAccess& access = Add(node->buffer, node->indices, node->location);
    access.is_store = true;
    access.is_conditional |= static_cast<bool>(node->mask);
    stored_.insert(outer_.RootOf(node->buffer).get());
    if (std::ranges::count(result_.written_, node->buffer) == 0) {
      result_.written_.push_back(node->buffer);
    }
  }

  void VisitStmt_(const IfNode* node) override {
    VisitExpr(node->condition);
    ++conditions_;
    BufferSet stored = stored_;
    VisitStmt(node->then_body);
    std::swap(stored, stored_);
    VisitStmt(node->else_body);
    stored_.merge(stored);
    --conditions_;
  }

  void VisitStmt_(const ForNode* node) override {
    VisitAxis(node->axis);
    const bool is_short = ConstantExtent(node->axis).value_or(INT64_MAX) <= kMaxShortTrips;
    Repeat(node->body, is_short, [&] { VisitStmt(node->body); });
  }
  void VisitStmt_(const WhileNode* node) override {
    Repeat(node->body, /*is_short=*/false, [&] { IRVisitor::VisitStmt_(node); });
  }
  void VisitStmt_(const ScanNode* node) override {
    Repeat(node->consumer, /*is_short=*/false, [&] { IRVisitor::VisitStmt_(node); });
  }

 private:
  template <typename Visit>
  void Repeat(const Stmt& body, bool is_short, const Visit& visit) {
    stored_.merge(outer_.RootsOf(FindFreeUses(body).writes));
    const bool was_in_long_loop = std::exchange(in_long_loop_, in_long_loop_ || !is_short);
    ++conditions_;
    visit();
    --conditions_;
    in_long_loop_ = was_in_long_loop;
  }

  MemoryAccess& Add(const Buffer& buffer, const std::vector<Expr>& indices,
                    const SourceLocation& at) {
    result_.all_.push_back({.buffer = buffer,
                            .indices = result_.Resolve(indices),
                            .location = at,
                            .follows_store = stored_.contains(outer_.RootOf(buffer).get()),
                            .is_conditional = conditions_ > 0,
                            .is_in_long_loop = in_long_loop_});
    return result_.all_.back();
  }

  Accesses& result_;
  const OuterScope& outer_;
  BufferSet own_;
  BufferSet stored_;
  const StoreNode* store_ = nullptr;
  int conditions_ = 0;
  bool in_long_loop_ = false;
};

Accesses::Accesses(const Stmt& body, const OuterScope& outer) {
  Finder(*this, outer).VisitStmt(body);
}

std::vector<MemoryAccess> Accesses::Of(const Buffer& buffer) const {
  std::vector<MemoryAccess> found;
  for (const MemoryAccess& access : all_) {
    if (access.buffer == buffer) found.push_back(access);
  }
  return found;
}

std::vector<MemoryAccess> Accesses::StoresTo(const Buffer& buffer) const {
  std::vector<MemoryAccess> found = Of(buffer);
  std::erase_if(found, [](const MemoryAccess& access) { return !access.is_store; });
  return found;
}

std::vector<Expr> Accesses::Resolve(const std::vector<Expr>& indices) const {
  std::vector<Expr> resolved;
  resolved.reserve(indices.size());
  for (const Expr& index : indices) {
    Substitution values;
    ForEachExpr(index, [&](const Expr& part) {
      const auto found = definitions_.find(part.As<VarNode>());
      if (found != definitions_.end()) values.emplace_back(Var(found->first), found->second);
    });
    resolved.push_back(values.empty() ? index : Substitute(index, values));
  }
  return resolved;
}

std::vector<Expr> Accesses::CommonIndices(const std::vector<MemoryAccess>& accesses) const {
  std::vector<Expr> common = accesses.front().indices;
  for (size_t i = 0; i < common.size(); ++i) {
    const auto agrees = [&](const MemoryAccess& other) {
      return Equal(other.indices[i], common[i]);
    };
    if (!common[i].is_pure() || common[i].type().is_vector() || Uses(common[i], defined_) ||
        !std::ranges::all_of(accesses, agrees)) {
      common[i] = {};
    }
  }
  return common;
}

Expr FlatIndexOf(const Buffer& buffer, const std::vector<Expr>& indices) {
  Expr offset = MakeIndex(0);
  for (size_t i = 0; i < indices.size(); ++i) {
    offset = buffer->strides.empty() ? offset * buffer->shape[i] + indices[i]
                                     : offset + indices[i] * buffer->strides[i];
  }
  return offset;
}

Expr FlatSizeOf(const Buffer& buffer) {
  Expr count = ProductOf(buffer->shape);
  if (buffer->strides.empty()) return count;
  std::vector<Expr> last;
  last.reserve(buffer->shape.size());
  for (const Expr& extent : buffer->shape) last.push_back(extent - 1);
  return Select(count > 0, FlatIndexOf(buffer, last) + 1, MakeIndex(0));
}

Buffer FlatViewOf(const Buffer& buffer, Storage storage, Analyzer& analyzer) {
  return MakeBuffer({.name = buffer->name,
                     .type = buffer->type,
                     .shape = {analyzer.Simplify(CeilDiv(FlatSizeOf(buffer), MakeIndex(4)) * 4)},
                     .scope = buffer->scope,
                     .storage = storage,
                     .location = buffer->location});
}

}  // namespace codegen
