#include "transform/dead_code.h"

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"

namespace codegen {
namespace {

// Links statements, variables and buffers to what they need, by address.
class Needs : public IRVisitor {
 public:
  explicit Needs(const LoweredFunc& func) {
    for (const Param& param : func.params) {
      if (param.buffer) Link(nullptr, Contents(param.buffer));
    }
    VisitStmt(func.body);
  }

  std::unordered_set<const void*> Live() {
    std::unordered_set<const void*> live = {nullptr};
    for (std::vector<const void*> pending = {nullptr}; !pending.empty();) {
      const std::vector<const void*>& needed = needs_[pending.back()];
      pending.pop_back();
      for (const void* node : needed) {
        if (live.insert(node).second) pending.push_back(node);
      }
    }
    return live;
  }

  void VisitStmt(const Stmt& stmt) override {
    if (stmt->kind == StmtKind::kBlock) return IRVisitor::VisitStmt(stmt);
    const StmtNode* parent = std::exchange(current_, stmt.get());
    Link(current_, parent);
    if (stmt->kind == StmtKind::kFault || stmt->kind == StmtKind::kWhile) Link(nullptr, current_);
    if (ShapesItsLaunch(stmt)) Link(kernel_, current_);
    if (stmt->kind == StmtKind::kKernel) kernel_ = current_;
    IRVisitor::VisitStmt(stmt);
    if (stmt->kind == StmtKind::kKernel) kernel_ = nullptr;
    current_ = parent;
  }

 protected:
  using IRVisitor::VisitExpr_;
  using IRVisitor::VisitStmt_;

  void DefineVar(const Var& var) override { Link(var.get(), current_); }
  void DefineBuffer(const Buffer& buffer) override {
    IRVisitor::DefineBuffer(buffer);
    Link(buffer.get(), current_);
  }
  void VisitExpr_(const VarNode* node) override { Link(current_, node); }
  void VisitExpr_(const LoadNode* node) override {
    IRVisitor::VisitExpr_(node);
    Read(node->buffer);
  }
  void VisitStmt_(const ViewNode* node) override {
    IRVisitor::VisitStmt_(node);
    Link(current_, node->base.get());
    const void* contents = Contents(node->base);
    shared_contents_[node->view.get()] = contents;
  }
  void VisitStmt_(const StoreNode* node) override {
    IRVisitor::VisitStmt_(node);
    Write(node->buffer);
  }
  void VisitStmt_(const AtomicNode* node) override {
    IRVisitor::VisitStmt_(node);
    Read(node->buffer);
    Write(node->buffer);
  }

 private:
  static bool ShapesItsLaunch(const Stmt& stmt) {
    if (const auto* loop = stmt.As<ForNode>()) {
      return IsGroup(loop->axis.binding) || IsThread(loop->axis.binding);
    }
    return stmt->kind == StmtKind::kBarrier;
  }

  // A buffer's elements, which its views share, as distinct from its definition.
  const void* Contents(const Buffer& buffer) const {
    const auto found = shared_contents_.find(buffer.get());
    return found == shared_contents_.end() ? &buffer->shape : found->second;
  }
  void Link(const void* from, const void* to) { needs_[from].push_back(to); }
  void Read(const Buffer& buffer) {
    Link(current_, buffer.get());
    Link(current_, Contents(buffer));
  }
  void Write(const Buffer& buffer) {
    Link(current_, buffer.get());
    Link(Contents(buffer), current_);
  }

  const StmtNode* current_ = nullptr;
  const StmtNode* kernel_ = nullptr;
  std::unordered_map<const void*, std::vector<const void*>> needs_;
  std::unordered_map<const BufferNode*, const void*> shared_contents_;
};

class Sweeper : public IRMutator {
 public:
  explicit Sweeper(std::unordered_set<const void*> live) : live_(std::move(live)) {}

  Expr VisitExpr(const Expr& expr) override {
    return expr->has_block ? IRMutator::VisitExpr(expr) : expr;
  }
  Stmt VisitStmt(const Stmt& stmt) override {
    const bool stays = stmt->kind == StmtKind::kBlock || live_.contains(stmt.get());
    return stays ? IRMutator::VisitStmt(stmt) : MakeBlock();
  }

 private:
  std::unordered_set<const void*> live_;
};

}  // namespace

LoweredFunc RemoveDeadCode(const LoweredFunc& func) {
  return func.WithBody(Sweeper(Needs(func).Live()).VisitStmt(func.body));
}

}  // namespace codegen
