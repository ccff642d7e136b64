#pragma once

#include <string>
#include <utility>
#include <vector>

#include "codegen/ir/visitor.h"
#include "ir/analysis.h"

namespace codegen {

// Rewrites the operations in kernels, with the help of values that the host computes before the
// launch. No simplification may follow, which would put those back into the kernel.
class LateRewriter : public IRMutator {
 protected:
  // `node` is `original` with its operands rewritten.
  virtual Expr Rewrite(const OpNode& original, const OpNode& node) = 0;

  // A parameter of the current kernel. Equal values share one.
  Var FromHost(const std::string& name, const Expr& value);
  // A zero that the driver's compiler cannot see through.
  Expr HiddenZero(DataType type);
  // An index in terms of the host's variables, or null if it needs others.
  Expr OnHost(const Expr& index);

  using IRMutator::VisitExpr_;
  using IRMutator::VisitStmt_;
  Expr VisitExpr_(const OpNode* node) override;
  Stmt VisitStmt_(const KernelNode* node) override;
  Stmt VisitStmt_(const LetNode* node) override;
  // The host computes the extents of launches and of buffers.
  Axis VisitAxis(const Axis& axis) override;
  Buffer DefineBuffer(const Buffer& buffer) override { return buffer; }

 private:
  bool is_in_kernel_ = false;
  VarSet host_vars_;
  IRMutator uniform_definitions_;
  std::vector<std::pair<Var, Expr>> from_host_;
};

}  // namespace codegen
