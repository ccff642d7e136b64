#pragma once

#include <unordered_map>

#include "codegen/ir/nodes.h"

namespace codegen {

// Dispatches on an expression's kind. A subclass that misses a kind does not compile.
template <typename Result>
class ExprFunctor {
 public:
  virtual ~ExprFunctor() = default;

  virtual Result VisitExpr(const Expr& expr) {
    switch (expr->kind) {
#define CODEGEN_DISPATCH(name) \
  case ExprKind::k##name:      \
    return VisitExpr_(static_cast<const name##Node*>(expr.get()));
      CODEGEN_EXPR_NODES(CODEGEN_DISPATCH)
#undef CODEGEN_DISPATCH
    }
    throw InternalError("unknown kind of expression");
  }

 protected:
#define CODEGEN_DECLARE(name) virtual Result VisitExpr_(const name##Node* node) = 0;
  CODEGEN_EXPR_NODES(CODEGEN_DECLARE)
#undef CODEGEN_DECLARE
};

template <typename Result>
class StmtFunctor {
 public:
  virtual ~StmtFunctor() = default;

  virtual Result VisitStmt(const Stmt& stmt) {
    switch (stmt->kind) {
#define CODEGEN_DISPATCH(name) \
  case StmtKind::k##name:      \
    return VisitStmt_(static_cast<const name##Node*>(stmt.get()));
      CODEGEN_STMT_NODES(CODEGEN_DISPATCH)
#undef CODEGEN_DISPATCH
    }
    throw InternalError("unknown kind of statement");
  }

 protected:
#define CODEGEN_DECLARE(name) virtual Result VisitStmt_(const name##Node* node) = 0;
  CODEGEN_STMT_NODES(CODEGEN_DECLARE)
#undef CODEGEN_DECLARE
};

// Visits every child in evaluation order, the extents of allocations included. It does not enter
// the bodies of helpers.
class IRVisitor : public ExprFunctor<void>, public StmtFunctor<void> {
 protected:
  // Called where a variable or a buffer is defined, before any use of it.
  virtual void DefineVar(const Var& /*var*/) {}
  virtual void DefineBuffer(const Buffer& buffer);
  virtual void VisitAxis(const Axis& axis);

#define CODEGEN_DECLARE(name) void VisitExpr_(const name##Node* node) override;
  CODEGEN_EXPR_NODES(CODEGEN_DECLARE)
#undef CODEGEN_DECLARE
#define CODEGEN_DECLARE(name) void VisitStmt_(const name##Node* node) override;
  CODEGEN_STMT_NODES(CODEGEN_DECLARE)
#undef CODEGEN_DECLARE

 private:
  void VisitFold(const Fold& fold);
};

// Rebuilds the nodes whose children change and shares the rest. A statement may become a block,
// which is spliced into its parent. It does not enter the bodies of helpers.
class IRMutator : public ExprFunctor<Expr>, public StmtFunctor<Stmt> {
 public:
  // From here on, uses of `from` become `to`.
  void Replace(const Var& from, Expr to);
  void Replace(const Buffer& from, Buffer to);

 protected:
  // Called where a variable or a buffer is defined; uses follow what they return. By default a
  // variable changes only with the type of its value, and a buffer only with its extents.
  virtual Var DefineVar(const Var& var, DataType type);
  virtual Buffer DefineBuffer(const Buffer& buffer);
  virtual Axis VisitAxis(const Axis& axis);

  Buffer Replacement(const Buffer& buffer) const;
  std::vector<Expr> VisitExprs(const std::vector<Expr>& exprs);
  // Accepts a null expression.
  Expr VisitOptional(const Expr& expr) { return expr ? VisitExpr(expr) : expr; }
  Fold VisitFold(const Fold& fold);

#define CODEGEN_DECLARE(name) Expr VisitExpr_(const name##Node* node) override;
  CODEGEN_EXPR_NODES(CODEGEN_DECLARE)
#undef CODEGEN_DECLARE
#define CODEGEN_DECLARE(name) Stmt VisitStmt_(const name##Node* node) override;
  CODEGEN_STMT_NODES(CODEGEN_DECLARE)
#undef CODEGEN_DECLARE

 private:
  // Each entry keeps its key alive, so that no later node takes its address.
  std::unordered_map<const VarNode*, std::pair<Var, Expr>> vars_;
  std::unordered_map<Buffer, Buffer> buffers_;
};

}  // namespace codegen
