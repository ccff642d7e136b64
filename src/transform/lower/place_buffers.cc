#include "transform/lower/place_buffers.h"

#include <algorithm>
#include <unordered_map>

#include "codegen/ir/make.h"
#include "ir/substitute.h"

namespace codegen {
namespace {

// The bytes of an array of constant shape, as a target without narrow types would hold it.
std::optional<int64_t> ConstantBytes(const BufferNode& buffer) {
  int64_t bytes = std::max(buffer.type.element().bytes(), 4) * int64_t{buffer.type.lanes};
  for (const Expr& extent : buffer.shape) {
    const std::optional<int64_t> count = AsInt(extent);
    if (!count || __builtin_mul_overflow(bytes, *count, &bytes)) return std::nullopt;
  }
  return bytes;
}

class BufferPlacer : public IRMutator {
 public:
  BufferPlacer(const WorkGroup& group, const Axis& groups, HostMutator& host)
      : group_(group),
        groups_(groups),
        host_(host),
        has_tasks_(host.target().execution == Execution::kTasks),
        shared_left_(host.target().shared_bytes),
        private_left_(has_tasks_ ? kTaskStackBytes : kThreadPrivateBytes),
        axes_{groups, group.thread} {}

  PlacedBuffers placed;

 protected:
  Stmt VisitStmt_(const ForNode* node) override {
    Axis axis = VisitAxis(node->axis);
    const size_t hoisted_before = placed.host.size() + placed.shared.size();
    axes_.push_back({axis.var, Resolve(axis.begin), Resolve(axis.end)});
    const Stmt body = VisitStmt(node->body);
    axes_.pop_back();
    // Iterations that take turns with one hoisted buffer cannot overlap.
    const bool shares_memory = placed.host.size() + placed.shared.size() > hoisted_before ||
                               Contains(body, StmtKind::kBarrier);
    const bool expands = axis.binding == Binding::kVectorized || axis.binding == Binding::kUnrolled;
    if (!expands || (shares_memory && node->parallel)) axis.binding = Binding::kNone;
    const bool parallel = node->parallel && axis.binding != Binding::kNone;
    return MakeFor(std::move(axis), parallel, body, node->location);
  }

  Stmt VisitStmt_(const LetNode* node) override {
    constexpr int64_t kMaxResolvedSize = 256;
    if (node->value.type() == kIndex && node->value.is_pure()) {
      Expr value = Resolve(node->value);
      if (value->size <= kMaxResolvedSize) definitions_.Replace(node->var, std::move(value));
    }
    return IRMutator::VisitStmt_(node);
  }

  Stmt VisitStmt_(const AllocNode* node) override {
    const Buffer& original = node->buffer;
    const bool is_common = group_.common.contains(original.get());
    if (original->is_variable() && !is_common) return IRMutator::VisitStmt_(node);

    BufferNode buffer = *original;
    for (Expr& extent : buffer.shape) extent = LargestValue(extent, *original);
    buffer.strides.clear();
    buffer.storage = Storage::kLinear;
    int64_t& left = is_common ? shared_left_ : private_left_;
    const std::optional<int64_t> bytes = ConstantBytes(buffer);
    const bool fits = bytes && *bytes <= left;
    if (fits) left -= *bytes;

    if (!is_common && (fits || buffer.shape.empty())) {
      buffer.scope = Scope::kPrivate;
      return MakeAlloc(Redefine(original, buffer), VisitOptional(node->init), node->location);
    }
    if (fits || has_tasks_) {
      buffer.scope = Scope::kShared;
      placed.shared.push_back(MakeAlloc(Redefine(original, buffer), {}, node->location));
    } else {
      SliceWorkspace(original, buffer, is_common);
    }
    return MakeBlock();
  }

  Stmt VisitStmt_(const ViewNode* node) override {
    if (!slices_.contains(node->base.get())) return IRMutator::VisitStmt_(node);
    throw UnsupportedError(
        "local memory",
        "'" + node->base->name + "' has a view, so it must have a small, constant size",
        node->location);
  }

  Expr VisitExpr_(const LoadNode* node) override {
    if (!slices_.contains(node->buffer.get())) return IRMutator::VisitExpr_(node);
    return MakeLoad(Replacement(node->buffer), InSlice(node->buffer, node->indices),
                    VisitOptional(node->mask), node->location);
  }

  Stmt VisitStmt_(const StoreNode* node) override {
    if (!slices_.contains(node->buffer.get())) return IRMutator::VisitStmt_(node);
    return MakeStore(Replacement(node->buffer), InSlice(node->buffer, node->indices),
                     VisitExpr(node->value), VisitOptional(node->mask), node->location);
  }

  Stmt VisitStmt_(const AtomicNode* node) override {
    if (!slices_.contains(node->buffer.get())) return IRMutator::VisitStmt_(node);
    const Buffer buffer = Replacement(node->buffer);
    std::vector<Expr> indices = InSlice(node->buffer, node->indices);
    const Expr value = VisitExpr(node->value);
    if (!node->previous) return MakeAtomic(node->op, buffer, indices, value, node->location);
    return MakeCompareExchange(node->previous, buffer, indices, VisitExpr(node->expected), value,
                               node->location);
  }

 private:
  static constexpr int64_t kTaskStackBytes = int64_t{32} << 10;
  static constexpr int64_t kThreadPrivateBytes = int64_t{2} << 10;

  Expr Resolve(const Expr& expr) { return definitions_.VisitExpr(expr); }

  // The most that an extent can be in this launch, as the host can compute it.
  Expr LargestValue(const Expr& extent, const BufferNode& buffer) {
    Analyzer& analyzer = host_.analyzer();
    Expr largest = Resolve(extent);
    if (!host_.HostCanEvaluate(largest)) largest = analyzer.IntervalOver(largest, axes_).max;
    if (largest && host_.HostCanEvaluate(largest)) return analyzer.Simplify(Max(largest, 0));
    throw UnsupportedError("dynamic allocation",
                           "the size of '" + buffer.name + "' has no bound that is known at launch",
                           buffer.location);
  }

  Buffer Redefine(const Buffer& original, BufferNode description) {
    Buffer buffer = MakeBuffer(std::move(description));
    Replace(original, buffer);
    return buffer;
  }

  void SliceWorkspace(const Buffer& original, BufferNode buffer, bool is_common) {
    const Expr threads = is_common ? MakeIndex(1) : group_.thread.end;
    slices_[original.get()] =
        groups_.var * threads + (is_common ? MakeIndex(0) : Expr(group_.thread.var));
    buffer.shape.insert(buffer.shape.begin(), groups_.end * threads);
    buffer.scope = Scope::kGlobal;
    placed.host.push_back(MakeAlloc(Redefine(original, buffer), {}, original->location));
  }

  std::vector<Expr> InSlice(const Buffer& buffer, const std::vector<Expr>& indices) {
    std::vector<Expr> result = VisitExprs(indices);
    result.insert(result.begin(), slices_.at(buffer.get()));
    return result;
  }

  const WorkGroup& group_;
  const Axis& groups_;
  HostMutator& host_;
  bool has_tasks_;
  int64_t shared_left_;
  int64_t private_left_;
  std::vector<Axis> axes_;
  IRMutator definitions_;
  std::unordered_map<const BufferNode*, Expr> slices_;
};

}  // namespace

PlacedBuffers PlaceBuffers(const WorkGroup& group, const Axis& groups, HostMutator& host) {
  BufferPlacer placer(group, groups, host);
  placer.placed.body = placer.VisitStmt(group.body);
  return std::move(placer.placed);
}

}  // namespace codegen
