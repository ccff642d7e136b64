#include "codegen/plan/flat_launch.h"

#include <algorithm>
#include <vector>

#include "codegen/ir/make.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

// The last statement of `body`, if all before it are definitions. Otherwise null.
Stmt AfterLets(const Stmt& body) {
  const std::vector<Stmt> stmts = Statements(body);
  const auto is_let = [](const Stmt& stmt) { return stmt->kind == StmtKind::kLet; };
  return !stmts.empty() && std::all_of(stmts.begin(), stmts.end() - 1, is_let) ? stmts.back()
                                                                               : Stmt();
}

Stmt WithLast(const Stmt& body, const Stmt& last) {
  std::vector<Stmt> stmts = Statements(body);
  stmts.back() = last;
  return MakeBlock(std::move(stmts));
}

const ForNode* LoopOn(const Stmt& body, Binding binding) {
  const auto* loop = AfterLets(body).As<ForNode>();
  return loop != nullptr && loop->axis.binding == binding ? loop : nullptr;
}

// Whether `expr` is arithmetic on indices that are defined before `loop`.
bool IsKnownBefore(const Expr& expr, const ForNode& loop) {
  const FreeUses outside = FindFreeUses(Stmt(&loop));
  bool is_known = true;
  ForEachExpr(expr, [&](const Expr& node) {
    const auto* var = node.As<VarNode>();
    is_known =
        is_known && node.type() == kIndex &&
        (var != nullptr ? outside.Uses(Var(var)) : node.As<IntImmNode>() || node.As<OpNode>());
  });
  return is_known;
}

}  // namespace

std::optional<FlatLaunch> MatchFlatLaunch(const Stmt& body) {
  const ForNode* groups = LoopOn(body, Binding::kGroupX);
  const ForNode* threads = groups != nullptr ? LoopOn(groups->body, Binding::kThreadX) : nullptr;
  if (threads == nullptr || Contains(body, StmtKind::kBarrier) ||
      Contains(body, StmtKind::kReduce)) {
    return std::nullopt;
  }
  const Expr first = groups->axis.var * threads->axis.end;
  const std::vector<Stmt> stmts = Statements(threads->body);
  const auto* let = stmts.empty() ? nullptr : stmts.front().As<LetNode>();
  if (let == nullptr || !(Equal(let->value, first + threads->axis.var) ||
                          Equal(let->value, threads->axis.var + first))) {
    return std::nullopt;
  }
  return FlatLaunch{groups, threads, let->var, MakeBlock({stmts.begin() + 1, stmts.end()})};
}

std::optional<ExactLaunch> WithoutSurplusThreads(const Stmt& body) {
  const std::optional<FlatLaunch> launch = MatchFlatLaunch(body);
  if (!launch) return std::nullopt;
  const auto* guard = AfterLets(launch->work).As<IfNode>();
  if (guard == nullptr || !IsEmpty(guard->else_body)) return std::nullopt;
  const OpNode* test = AsOp(guard->condition, Op::kLt);
  const auto& [groups, threads, position, work] = *launch;
  if (test == nullptr || !test->args[0].SameAs(position) ||
      !IsKnownBefore(test->args[1], *groups)) {
    return std::nullopt;
  }
  const Stmt thread_loop = MakeFor(threads->axis, true, WithLast(threads->body, guard->then_body));
  const Stmt group_loop = MakeFor(groups->axis, true, WithLast(groups->body, thread_loop));
  return ExactLaunch{WithLast(body, group_loop),
                     Min(test->args[1], groups->axis.end * threads->axis.end)};
}

}  // namespace codegen
