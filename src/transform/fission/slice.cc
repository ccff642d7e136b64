#include "transform/fission/slice.h"

#include <algorithm>
#include <unordered_map>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

// Walks backwards. A buffer stays live from its last read back to its allocation.
class Slicer : public StmtFunctor<Stmt> {
 public:
  Slicer(const Stmt& body, const std::function<bool(const Stmt&)>& keep) : keep_(keep) {
    ForEachStmt(body, [&](const Stmt& stmt) {
      if (const auto* alloc = stmt.As<AllocNode>()) local_.insert(alloc->buffer.get());
      if (const auto* view = stmt.As<ViewNode>()) roots_[view->view.get()] = RootOf(view->base);
    });
  }

 protected:
  Stmt VisitStmt_(const BlockNode* node) override {
    std::vector<Stmt> stmts(node->stmts.size());
    for (size_t i = stmts.size(); i-- > 0;) stmts[i] = VisitStmt(node->stmts[i]);
    return MakeBlock(std::move(stmts));
  }

  Stmt VisitStmt_(const LetNode* node) override {
    return KeepIf(vars_.contains(node->var.get()), node);
  }
  Stmt VisitStmt_(const AllocNode* node) override {
    return KeepIf(buffers_.contains(node->buffer.get()), node);
  }
  Stmt VisitStmt_(const ViewNode* node) override {
    const BufferNode* root = RootOf(node->base);
    return KeepIf(!local_.contains(root) || buffers_.contains(root), node);
  }
  Stmt VisitStmt_(const StoreNode* node) override {
    return KeepIf(Matters(node->buffer, node), node);
  }
  Stmt VisitStmt_(const AtomicNode* node) override {
    return KeepIf(vars_.contains(node->previous.get()) || Matters(node->buffer, node), node);
  }
  Stmt VisitStmt_(const BarrierNode* node) override { return Stmt(node); }
  Stmt VisitStmt_(const FaultNode* node) override { return KeepIf(keep_(Stmt(node)), node); }
  Stmt VisitStmt_(const KernelNode* node) override {
    for (const Buffer& buffer : FindFreeUses(Stmt(node)).writes) buffers_.insert(RootOf(buffer));
    return KeepIf(true, node);
  }

  Stmt VisitStmt_(const IfNode* node) override {
    const Stmt else_body = VisitStmt(node->else_body);
    const Stmt then_body = VisitStmt(node->then_body);
    if (IsEmpty(then_body) && IsEmpty(else_body)) return MakeBlock();
    Need(node->condition);
    return MakeIf(node->condition, then_body, else_body, node->location);
  }

  Stmt VisitStmt_(const ForNode* node) override {
    const Stmt body = VisitRepeated(node->body, {});
    if (IsEmpty(body)) return body;
    Need(node->axis);
    return MakeFor(node->axis, node->parallel, body, node->location);
  }

  Stmt VisitStmt_(const WhileNode* node) override {
    const Stmt body = VisitRepeated(node->body, node->condition);
    return IsEmpty(body) ? body : MakeWhile(node->condition, body, node->location);
  }

  Stmt VisitStmt_(const ReduceNode* node) override {
    const auto is_live = [&](const Var& result) { return vars_.contains(result.get()); };
    const std::vector<Var>& results = node->fold.results;
    if (std::none_of(results.begin(), results.end(), is_live) &&
        IsEmpty(VisitStmt(node->fold.body))) {
      return MakeBlock();
    }
    return MakeReduce(VisitFold(node->fold), node->location);
  }

  Stmt VisitStmt_(const ScanNode* node) override {
    const Stmt consumer = VisitStmt(node->consumer);
    if (IsEmpty(consumer) && IsEmpty(VisitStmt(node->fold.body))) return consumer;
    return MakeScan(VisitFold(node->fold), consumer, node->location);
  }

 private:
  const BufferNode* RootOf(const Buffer& buffer) const {
    const auto found = roots_.find(buffer.get());
    return found == roots_.end() ? buffer.get() : found->second;
  }

  bool Matters(const Buffer& written, const StmtNode* node) const {
    const BufferNode* root = RootOf(written);
    return local_.contains(root) ? buffers_.contains(root) : keep_(Stmt(node));
  }

  void Need(const FreeUses& uses) {
    for (const Var& var : uses.vars) vars_.insert(var.get());
    for (const Buffer& buffer : uses.reads) buffers_.insert(RootOf(buffer));
  }
  void Need(const Expr& expr) { Need(FindFreeUses(expr)); }
  void Need(const Axis& axis) {
    Need(axis.begin);
    Need(axis.end);
  }

  Stmt KeepIf(bool is_live, const StmtNode* node) {
    if (!is_live) return MakeBlock();
    Need(FindFreeUses(Stmt(node)));
    return Stmt(node);
  }

  // What one trip reads, the trip before it may have written.
  Stmt VisitRepeated(const Stmt& body, const Expr& condition) {
    while (true) {
      const size_t known = buffers_.size();
      Stmt result = VisitStmt(body);
      if (condition && !IsEmpty(result)) Need(condition);
      if (buffers_.size() == known) return result;
    }
  }

  Fold VisitFold(Fold fold) {
    for (const Expr& value : fold.values) Need(value);
    fold.body = VisitStmt(fold.body);
    for (const Axis& axis : fold.axes) Need(axis);
    for (const Expr& identity : fold.combiner.identity) Need(identity);
    return fold;
  }

  const std::function<bool(const Stmt&)>& keep_;
  BufferSet local_;
  std::unordered_map<const BufferNode*, const BufferNode*> roots_;
  VarSet vars_;
  BufferSet buffers_;
};

}  // namespace

Stmt Slice(const Stmt& body, const std::function<bool(const Stmt&)>& keep) {
  return Slicer(body, keep).VisitStmt(body);
}

}  // namespace codegen
