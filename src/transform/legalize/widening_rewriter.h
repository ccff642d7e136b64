#pragma once

#include <unordered_map>

#include "transform/legalize/kernel_rewriter.h"

namespace codegen::legalize {

// Holds the values of some types in wider ones, and always exactly: each result is reduced to what
// its own type can represent. It handles constants, allocations and accesses, and leaves the
// operations to a subclass.
class WideningRewriter : public KernelRewriter {
 public:
  using KernelRewriter::KernelRewriter;

 protected:
  // The type itself, if it stays.
  virtual DataType HeldAs(DataType type) const = 0;
  bool IsWidened(DataType type) const { return HeldAs(type) != type; }

  // Gives `reduced`, and notes that it is `raw` reduced to `type`.
  Expr NoteReduction(const Expr& reduced, const Expr& raw, DataType type);
  // `value` without the reduction to `type` that it ends in, for a use that reduces it anyway.
  Expr Unreduced(const Expr& value, DataType type) const;

  Buffer DefineBuffer(const Buffer& buffer) override;
  using KernelRewriter::VisitExpr_;
  using KernelRewriter::VisitStmt_;
  Expr VisitExpr_(const IntImmNode* node) override;
  Expr VisitExpr_(const FloatImmNode* node) override;
  Expr VisitExpr_(const LoadNode* node) override;
  Expr VisitExpr_(const CallNode* node) override;
  Stmt VisitStmt_(const StoreNode* node) override;
  Stmt VisitStmt_(const ViewNode* node) override { return Stmt(node); }

 private:
  struct Reduction {
    Expr reduced;
    Expr raw;
    DataType type;
  };
  std::unordered_map<const ExprNode*, Reduction> reductions_;
};

}  // namespace codegen::legalize
