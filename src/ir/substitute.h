#pragma once

#include <utility>
#include <vector>

#include "codegen/ir/visitor.h"

namespace codegen {

using Substitution = std::vector<std::pair<Var, Expr>>;

Expr Substitute(const Expr& expr, const Substitution& substitution);
Stmt Substitute(const Stmt& stmt, const Substitution& substitution);

// Copies IR with a new variable or buffer for each one that the IR defines, as is needed wherever
// code is duplicated. Later visits see what earlier ones defined.
class Cloner : public IRMutator {
 public:
  explicit Cloner(const Substitution& substitution = {});

  using IRMutator::Replacement;
  using IRMutator::VisitAxis;
  using IRMutator::VisitExprs;
  using IRMutator::VisitFold;

 protected:
  Var DefineVar(const Var& var, DataType type) override;
  Buffer DefineBuffer(const Buffer& buffer) override;
};

inline Stmt Clone(const Stmt& stmt, const Substitution& substitution = {}) {
  return Cloner(substitution).VisitStmt(stmt);
}

// Appends a copy of the helper's body to `stmts`, and returns its results.
std::vector<Expr> InlineHelper(const Helper& helper, const std::vector<Expr>& args,
                               std::vector<Stmt>& stmts);

// Gives `value` if it is a constant or a variable. Otherwise appends a `let` for it to `stmts`.
Expr NameValue(const Expr& value, const std::string& name, std::vector<Stmt>& stmts);

}  // namespace codegen
