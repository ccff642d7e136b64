#pragma once

#include <unordered_map>
#include <vector>

#include "codegen/ir/visitor.h"

namespace codegen::interp {

// How a statement uses each buffer. An access through a view counts for the view's base.
class Survey : private IRVisitor {
 public:
  struct Usage {
    int accesses = 0;
    // The narrowest element among the buffer's views.
    int narrowest_view = 8;
    bool has_view = false;
    bool has_atomic = false;
    // Written inside a parallel loop that does not also allocate it.
    bool has_shared_write = false;
  };

  Survey() = default;
  // `outer` knows the views that are defined around the statement.
  explicit Survey(const Survey* outer) : outer_(outer) {}

  void Add(const Stmt& stmt) { VisitStmt(stmt); }
  void Add(const Expr& expr) { VisitExpr(expr); }

  const BufferNode* BaseOf(const BufferNode* buffer) const;
  Usage UsageOf(const BufferNode* buffer) const;

 private:
  using IRVisitor::VisitExpr_;
  using IRVisitor::VisitStmt_;
  void VisitExpr_(const LoadNode* node) override;
  void VisitStmt_(const AllocNode* node) override;
  void VisitStmt_(const ViewNode* node) override;
  void VisitStmt_(const StoreNode* node) override;
  void VisitStmt_(const AtomicNode* node) override;
  void VisitStmt_(const ForNode* node) override;
  void VisitStmt_(const ScanNode* node) override;

  const Survey* outer_ = nullptr;
  int parallel_depth_ = 0;
  std::unordered_map<const BufferNode*, int> allocation_depths_;
  std::unordered_map<const BufferNode*, const BufferNode*> bases_;
  std::unordered_map<const BufferNode*, Usage> usages_;
};

}  // namespace codegen::interp
