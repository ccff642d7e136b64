#include <algorithm>
#include <unordered_map>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "support/check.h"
#include "transform/analyzer.h"
#include "transform/fragments/drawing.h"
#include "transform/offsets.h"
#include "transform/passes.h"

namespace codegen {
namespace {

bool IsFlat(const Buffer& buffer) { return buffer->shape.size() == 1 && buffer->strides.empty(); }

class Flattener : public AnalyzingMutator {
 public:
  Flattener(const LoweredFunc& func, const Target& target)
      : AnalyzingMutator(func), target_(target) {}

 protected:
  using AnalyzingMutator::VisitExpr_;
  using AnalyzingMutator::VisitStmt_;

  Stmt VisitStmt_(const KernelNode* node) override {
    in_kernel_ = true;
    flat_.clear();
    ChooseImages(node);
    Stmt body = AnalyzingMutator::VisitStmt_(node).As<KernelNode>()->body;
    in_kernel_ = false;
    std::vector<Stmt> stmts = std::exchange(views_, {});
    stmts.push_back(std::move(body));
    return MakeKernel(node->name, node->kernel_kind, MakeBlock(std::move(stmts)), node->location);
  }

  Stmt VisitStmt_(const AllocNode* node) override {
    if (!in_kernel_) return Stmt(node);
    const Expr init = VisitOptional(node->init);
    const Buffer flat = flat_[node->buffer] = Flatten(node->buffer, SpanHere(node->buffer));
    if (!init || flat->shape.empty()) return MakeAlloc(flat, init, node->location);
    return MakeBlock({MakeAlloc(flat, {}, node->location), MakeStore(flat, {MakeIndex(0)}, init)});
  }

  Stmt VisitStmt_(const ViewNode* node) override {
    if (!in_kernel_) return Stmt(node);
    const auto base = flat_.find(node->base);
    const Buffer view =
        IsImage(node->view) ? node->view : Flatten(node->view, SpanHere(node->view));
    Stmt result = MakeView(view, base == flat_.end() ? node->base : base->second, node->location);
    flat_[node->view] = view;
    return result;
  }

  Expr VisitExpr_(const LoadNode* node) override {
    std::vector<Expr> indices = VisitExprs(node->indices);
    const Buffer flat = Redirect(node->buffer, indices);
    return MakeLoad(flat, std::move(indices), VisitOptional(node->mask), node->location);
  }

  Stmt VisitStmt_(const StoreNode* node) override {
    std::vector<Expr> indices = VisitExprs(node->indices);
    const Buffer flat = Redirect(node->buffer, indices);
    const Expr value = VisitExpr(node->value);
    return MakeStore(flat, std::move(indices), value, VisitOptional(node->mask), node->location);
  }

  Stmt VisitStmt_(const AtomicNode* node) override {
    std::vector<Expr> indices = VisitExprs(node->indices);
    const Buffer flat = Redirect(node->buffer, indices);
    const Expr value = VisitExpr(node->value);
    if (!node->previous) return MakeAtomic(node->op, flat, indices, value, node->location);
    return MakeCompareExchange(node->previous, flat, indices, VisitExpr(node->expected), value,
                               node->location);
  }

 private:
  // A kernel can use an image as one unless it writes less than whole texels, or also reads it.
  void ChooseImages(const KernelNode* kernel) {
    linear_images_.clear();
    if (kernel->kernel_kind == KernelKind::kFragment) return;
    ForEachStmt(kernel->body, [&](const Stmt& stmt) {
      if (const auto* atomic = stmt.As<AtomicNode>()) linear_images_.insert(atomic->buffer.get());
      if (const auto* store = stmt.As<StoreNode>()) linear_images_.insert(store->buffer.get());
    });
  }

  bool IsImage(const Buffer& buffer) const {
    return codegen::IsImage(buffer, target_) && !linear_images_.contains(buffer.get());
  }

  Expr SpanHere(const Buffer& buffer) { return analyzer().Simplify(SpanOf(buffer)); }

  static Buffer Flatten(const Buffer& buffer, const Expr& span) {
    CODEGEN_CHECK(!buffer->layout);
    if (IsFlat(buffer) || buffer->is_variable()) return buffer;
    BufferNode flat = *buffer;
    flat.shape = {span};
    flat.strides = {};
    if (flat.storage == Storage::kImage) flat.storage = Storage::kLinear;
    return MakeBuffer(std::move(flat));
  }

  // The buffer that stands for `buffer` in this kernel. Rewrites `indices` to match.
  Buffer Redirect(const Buffer& buffer, std::vector<Expr>& indices) {
    if (!in_kernel_ || IsImage(buffer)) return buffer;
    Buffer& flat = flat_[buffer];
    if (!flat) {
      flat = Flatten(buffer, Analyzer().Simplify(SpanOf(buffer)));
      if (flat != buffer) views_.push_back(MakeView(flat, buffer));
    }
    if (!flat->shape.empty()) indices = {analyzer().Simplify(OffsetOf(buffer, indices))};
    return flat;
  }

  const Target& target_;
  bool in_kernel_ = false;
  std::unordered_map<Buffer, Buffer> flat_;
  std::vector<Stmt> views_;
  BufferSet linear_images_;
};

}  // namespace

LoweredFunc FlattenBuffers(const LoweredFunc& func, const PassContext& context) {
  return func.WithBody(Flattener(func, context.target).VisitStmt(func.body));
}

}  // namespace codegen
