#pragma once

#include <unordered_map>

#include "transform/legalize/kernel_rewriter.h"

namespace codegen::legalize {

// Holds each value of some types as several parts. It splits definitions, allocations and
// conditionals of those types, and leaves their operations to a subclass.
class SplittingRewriter : public KernelRewriter {
 public:
  using KernelRewriter::KernelRewriter;

 protected:
  // Just the type itself, if it stays whole.
  virtual std::vector<DataType> PartTypes(DataType type) const = 0;
  virtual std::string PartName(const std::string& name, size_t part) const = 0;
  virtual Exprs SplitOperation(const Expr& expr) = 0;

  bool IsSplit(DataType type) const { return PartTypes(type).size() > 1; }
  // The rewritten parts of any expression. VisitExpr is only for those that stay whole.
  Exprs Split(const Expr& expr);
  Exprs AllReusable(Exprs parts, const std::string& name);

  using KernelRewriter::VisitStmt_;
  Stmt VisitStmt_(const LetNode* node) override;
  Stmt VisitStmt_(const AllocNode* node) override;
  Stmt VisitStmt_(const StoreNode* node) override;
  Stmt VisitStmt_(const ReduceNode* node) override;

 private:
  Exprs LoadParts(const LoadNode& node, const std::vector<Buffer>& buffers);

  std::unordered_map<const VarNode*, Exprs> var_parts_;
  std::unordered_map<Buffer, std::vector<Buffer>> buffer_parts_;
};

}  // namespace codegen::legalize
