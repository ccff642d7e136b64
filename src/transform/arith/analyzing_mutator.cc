#include "codegen/ir/make.h"
#include "transform/analyzer.h"

namespace codegen {

Axis AnalyzingMutator::VisitAxis(const Axis& axis) {
  Axis result = IRMutator::VisitAxis(axis);
  analyzer_.EnterAxis(result);
  return result;
}

Expr AnalyzingMutator::VisitAssuming(const Expr& condition, const Expr& expr) {
  const Analyzer::Scope scope(analyzer_);
  if (expr->kind != ExprKind::kIntImm) analyzer_.Assume(condition);
  return VisitExpr(expr);
}

Stmt AnalyzingMutator::VisitAssuming(const Expr& condition, const Stmt& stmt) {
  const Analyzer::Scope scope(analyzer_);
  const auto* block = stmt.As<BlockNode>();
  if (block == nullptr || !block->stmts.empty()) analyzer_.Assume(condition);
  return VisitStmt(stmt);
}

Expr AnalyzingMutator::VisitExpr_(const IfExprNode* node) {
  const Expr condition = VisitExpr(node->condition);
  const Expr a = VisitAssuming(condition, node->then_value);
  const Expr b = VisitAssuming(Not(condition), node->else_value);
  const bool same =
      condition.SameAs(node->condition) && a.SameAs(node->then_value) && b.SameAs(node->else_value);
  return same ? Expr(node) : MakeIfExpr(condition, a, b, node->location);
}

Expr AnalyzingMutator::VisitExpr_(const BlockExprNode* node) {
  const Analyzer::Scope scope(analyzer_);
  return IRMutator::VisitExpr_(node);
}

Stmt AnalyzingMutator::VisitStmt_(const LetNode* node) {
  Stmt result = IRMutator::VisitStmt_(node);
  const auto* let = result.As<LetNode>();
  analyzer_.Define(let->var, let->value);
  return result;
}

Stmt AnalyzingMutator::VisitStmt_(const AtomicNode* node) {
  Stmt result = IRMutator::VisitStmt_(node);
  if (node->previous) analyzer_.DefineUnknown(result.As<AtomicNode>()->previous);
  return result;
}

Stmt AnalyzingMutator::VisitStmt_(const IfNode* node) {
  const Expr condition = VisitExpr(node->condition);
  const Stmt a = VisitAssuming(condition, node->then_body);
  const Stmt b = VisitAssuming(Not(condition), node->else_body);
  const bool same =
      condition.SameAs(node->condition) && a.SameAs(node->then_body) && b.SameAs(node->else_body);
  return same ? Stmt(node) : MakeIf(condition, a, b, node->location);
}

Stmt AnalyzingMutator::VisitStmt_(const ForNode* node) {
  const Analyzer::Scope scope(analyzer_);
  return IRMutator::VisitStmt_(node);
}

Stmt AnalyzingMutator::VisitStmt_(const WhileNode* node) {
  const Analyzer::Scope scope(analyzer_);
  return IRMutator::VisitStmt_(node);
}

Stmt AnalyzingMutator::VisitStmt_(const KernelNode* node) {
  const Analyzer::Scope scope(analyzer_);
  return IRMutator::VisitStmt_(node);
}

Stmt AnalyzingMutator::VisitStmt_(const ReduceNode* node) {
  Stmt result;
  {
    const Analyzer::Scope scope(analyzer_);
    result = IRMutator::VisitStmt_(node);
  }
  for (const Var& var : result.As<ReduceNode>()->fold.results) analyzer_.DefineUnknown(var);
  return result;
}

Stmt AnalyzingMutator::VisitStmt_(const ScanNode* node) {
  const Analyzer::Scope scope(analyzer_);
  Fold fold = VisitFold(node->fold);
  for (const Var& var : fold.results) analyzer_.DefineUnknown(var);
  return MakeScan(std::move(fold), VisitStmt(node->consumer), node->location);
}

}  // namespace codegen
