#include "transform/late_rewriter.h"

#include "codegen/ir/make.h"

namespace codegen {

Var LateRewriter::FromHost(const std::string& name, const Expr& value) {
  for (const auto& [var, known] : from_host_) {
    if (Equal(known, value)) return var;
  }
  return from_host_.emplace_back(MakeVar(name, value.type()), value).first;
}

Expr LateRewriter::HiddenZero(DataType type) {
  return MakeCast(type, FromHost("hidden_zero", MakeInt(kI32, 0)));
}

Expr LateRewriter::OnHost(const Expr& index) {
  constexpr int64_t kMaxSize = 64;
  if (!index.is_pure() || index.type() != kIndex || index->size > kMaxSize) return {};
  const Expr resolved = uniform_definitions_.VisitExpr(index);
  bool is_plain = resolved->size <= kMaxSize;
  ForEachExpr(resolved, [&](const Expr& part) {
    const auto* var = part.As<VarNode>();
    is_plain &= part.type() == kIndex && part->kind != ExprKind::kCall &&
                (var == nullptr || host_vars_.contains(var));
  });
  return is_plain ? resolved : Expr();
}

Expr LateRewriter::VisitExpr_(const OpNode* node) {
  if (!is_in_kernel_) return Expr(node);
  return Rewrite(*node, *IRMutator::VisitExpr_(node).As<OpNode>());
}

Stmt LateRewriter::VisitStmt_(const KernelNode* node) {
  host_vars_.clear();
  for (const Var& var : FindFreeUses(node->body).vars) host_vars_.insert(var.get());
  is_in_kernel_ = true;
  const Stmt kernel = IRMutator::VisitStmt_(node);
  is_in_kernel_ = false;
  std::vector<Stmt> stmts;
  for (const auto& [var, value] : std::exchange(from_host_, {})) {
    stmts.push_back(MakeLet(var, value));
  }
  stmts.push_back(kernel);
  return MakeBlock(std::move(stmts));
}

Stmt LateRewriter::VisitStmt_(const LetNode* node) {
  const Expr value = is_in_kernel_ ? OnHost(node->value) : Expr();
  if (value) uniform_definitions_.Replace(node->var, value);
  return IRMutator::VisitStmt_(node);
}

Axis LateRewriter::VisitAxis(const Axis& axis) {
  return IsGroup(axis.binding) ? axis : IRMutator::VisitAxis(axis);
}

}  // namespace codegen
