#include "codegen/plan/host_exprs.h"

#include <fmt/core.h>

#include <vector>

#include "codegen/ir/make.h"
#include "codegen/ir/text.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "support/float_bits.h"

namespace codegen {

HostExprs::HostExprs(const LoweredFunc& func, FunctionPlan& plan) : plan_(plan) {
  plan_.slot_count = static_cast<int32_t>(func.params.size() + func.symbols.size());
  BindSignature(func);
}

void HostExprs::BindSignature(const LoweredFunc& func) {
  translated_.clear();
  aliases_.clear();
  const size_t count = func.params.size();
  for (size_t i = 0; i < count; ++i) {
    if (func.params[i].scalar) SetSlot(func.params[i].scalar, i);
  }
  for (size_t i = 0; i < func.symbols.size(); ++i) SetSlot(func.symbols[i], count + i);
}

int32_t HostExprs::AddSlot(const Var& var) {
  SetSlot(var, plan_.slot_count);
  return plan_.slot_count++;
}

void HostExprs::SetSlot(const Var& var, size_t slot) {
  translated_[var.get()] = {var, Intern({.op = PlanOp::kSlot, .type = var.type(), .value = slot})};
}

void HostExprs::Alias(const Var& var, const Expr& value) { aliases_[var.get()] = {var, value}; }

ExprId HostExprs::Translate(const Expr& expr) {
  const ExprId id = TryTranslate(expr);
  if (id != kNoExpr) return id;
  throw UnsupportedError(
      "host expression",
      fmt::format("`{}` must be computed before launch, where there is only basic arithmetic on "
                  "symbols and scalar parameters",
                  Print(expr)),
      expr->location);
}

ExprId HostExprs::TryTranslate(const Expr& expr) {
  if (const auto found = translated_.find(expr.get()); found != translated_.end()) {
    return found->second.second;
  }
  const ExprId id = expr.type().is_vector() ? kNoExpr : TranslateNode(expr);
  translated_[expr.get()] = {expr, id};
  return id;
}

ExprId HostExprs::TranslateNode(const Expr& expr) {
  switch (expr->kind) {
    case ExprKind::kIntImm:
      return Intern({.type = expr.type(), .value = static_cast<uint64_t>(*AsInt(expr))});
    case ExprKind::kFloatImm:
      return Intern(
          {.type = expr.type(), .value = FloatToBits(expr.As<FloatImmNode>()->value, expr.type())});
    case ExprKind::kVar: {
      const auto alias = aliases_.find(expr.get());
      return alias == aliases_.end() ? kNoExpr : TryTranslate(Expr(alias->second.second));
    }
    case ExprKind::kOp: {
      const OpNode& node = *expr.As<OpNode>();
      if (node.op == Op::kFma && !node.exact) {
        return TryTranslate(node.args[0] * node.args[1] + node.args[2]);
      }
      const std::optional<PlanOp> op = PlanOpFromName(InfoOf(node.op).name);
      return op ? Apply(*op, expr) : kNoExpr;
    }
    case ExprKind::kCast:
      return Apply(PlanOp::kCast, expr);
    case ExprKind::kBitcast:
      return Apply(PlanOp::kBitcast, expr);
    case ExprKind::kIfExpr:
      return Apply(PlanOp::kIf, expr);
    case ExprKind::kCall:
      return TranslateCall(*expr.As<CallNode>());
    case ExprKind::kBlockExpr:
      return TranslateBlock(expr.As<BlockExprNode>()->body, expr.As<BlockExprNode>()->value);
    case ExprKind::kLoad:
    case ExprKind::kRamp:
    case ExprKind::kBroadcast:
    case ExprKind::kShuffle:
      break;
  }
  return kNoExpr;
}

ExprId HostExprs::TranslateCall(const CallNode& call) {
  std::vector<Stmt> stmts;
  const Expr result = InlineHelper(call.callee, call.args, stmts).front();
  return TranslateBlock(MakeBlock(stmts), result);
}

ExprId HostExprs::TranslateBlock(const Stmt& body, const Expr& value) {
  for (const Stmt& stmt : Statements(body)) {
    const auto* let = stmt.As<LetNode>();
    if (let == nullptr) return kNoExpr;
    Alias(let->var, let->value);
  }
  return TryTranslate(value);
}

ExprId HostExprs::Apply(PlanOp op, const Expr& expr) {
  PlanExpr result{op, expr.type()};
  const std::vector<Expr> operands = Operands(expr);
  for (size_t i = 0; i < operands.size(); ++i) {
    result.operands[i] = TryTranslate(operands[i]);
    if (result.operands[i] == kNoExpr) return kNoExpr;
  }
  return Intern(result);
}

ExprId HostExprs::Intern(const PlanExpr& expr) {
  const auto [entry, is_new] = interned_.try_emplace(
      {expr.op, expr.type, expr.operands, expr.value}, static_cast<ExprId>(plan_.exprs.size()));
  if (is_new) plan_.exprs.push_back(expr);
  return entry->second;
}

}  // namespace codegen
