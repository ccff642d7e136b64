#include "transform/safety/launch_values.h"

namespace codegen {

VarSet ArgumentVars(const LoweredFunc& func) {
  VarSet vars;
  for (const Var& symbol : func.symbols) vars.insert(symbol.get());
  for (const Param& param : func.params) {
    if (param.scalar) vars.insert(param.scalar.get());
  }
  return vars;
}

bool IsHostArithmetic(const Expr& expr) {
  if (expr.type().is_vector()) return false;
  if (const auto* node = expr.As<OpNode>()) {
    return node->op <= Op::kSelect && node->op != Op::kFma;
  }
  return expr->kind == ExprKind::kIntImm || expr->kind == ExprKind::kFloatImm ||
         expr->kind == ExprKind::kCast || expr->kind == ExprKind::kIfExpr;
}

bool IsLaunchValue(const Expr& expr, const VarSet& known) {
  if (!expr.is_pure()) return false;
  bool is_known = true;
  ForEachExpr(expr, [&](const Expr& part) {
    const auto* var = part.As<VarNode>();
    is_known &= var != nullptr ? known.contains(var) : IsHostArithmetic(part);
  });
  return is_known;
}

}  // namespace codegen
