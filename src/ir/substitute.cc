#include "ir/substitute.h"

#include "codegen/ir/make.h"

namespace codegen {
namespace {

bool IsAtom(const Expr& value) {
  if (const auto* broadcast = value.As<BroadcastNode>()) return IsAtom(broadcast->value);
  return value->depth == 1 && value.is_pure();
}

}  // namespace

Expr Substitute(const Expr& expr, const Substitution& substitution) {
  IRMutator mutator;
  for (const auto& [var, value] : substitution) mutator.Replace(var, value);
  return mutator.VisitExpr(expr);
}

Stmt Substitute(const Stmt& stmt, const Substitution& substitution) {
  IRMutator mutator;
  for (const auto& [var, value] : substitution) mutator.Replace(var, value);
  return mutator.VisitStmt(stmt);
}

Cloner::Cloner(const Substitution& substitution) {
  for (const auto& [var, value] : substitution) Replace(var, value);
}

Var Cloner::DefineVar(const Var& var, DataType type) {
  Var fresh = MakeVar(var->name, type, var->location);
  Replace(var, fresh);
  return fresh;
}

Buffer Cloner::DefineBuffer(const Buffer& buffer) {
  Buffer fresh = MakeBuffer(*IRMutator::DefineBuffer(buffer));
  Replace(buffer, fresh);
  return fresh;
}

std::vector<Expr> InlineHelper(const Helper& helper, const std::vector<Expr>& args,
                               std::vector<Stmt>& stmts) {
  Cloner cloner;
  for (size_t i = 0; i < args.size(); ++i) {
    cloner.Replace(helper->params[i], NameValue(args[i], helper->params[i]->name, stmts));
  }
  if (helper->body) stmts.push_back(cloner.VisitStmt(helper->body));
  return cloner.VisitExprs(helper->results);
}

Expr NameValue(const Expr& value, const std::string& name, std::vector<Stmt>& stmts) {
  if (IsAtom(value)) return value;
  Var var = MakeVar(name, value.type(), value->location);
  stmts.push_back(MakeLet(var, value, value->location));
  return var;
}

}  // namespace codegen
