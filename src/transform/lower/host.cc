#include "transform/lower/host.h"

#include <algorithm>

namespace codegen {
namespace {

bool IsLaunchBinding(const Axis& axis) { return IsGroup(axis.binding) || IsThread(axis.binding); }

// Whether `stmt` has enough parallel work to pay for a launch at each trip of a loop around it.
// Under a cap on loop trips any has, since each launch gets a new budget.
bool DeservesLaunch(const Stmt& stmt, const Target& target) {
  constexpr int64_t kFewestIterations = 1024;
  bool found = false;
  ForEachStmt(stmt, [&](const Stmt& inner) {
    found |= inner->kind == StmtKind::kKernel;
    int64_t iterations = 1;
    for (const Axis& axis : PeelParallelNest(inner).axes) {
      const int64_t trips = ConstantExtent(axis).value_or(kFewestIterations);
      iterations = std::min(iterations * std::min(trips, kFewestIterations), kFewestIterations);
      found |= IsGroup(axis.binding) || target.max_loop_trips > 0;
    }
    found |= iterations == kFewestIterations;
  });
  return found;
}

bool IsPlanOperation(const OpNode& node) {
  if (node.args.back().type().is_float()) {
    const auto is_leaf = [](const Expr& arg) { return arg->depth == 1; };
    return IsComparison(node.op) && std::all_of(node.args.begin(), node.args.end(), is_leaf);
  }
  return node.op != Op::kMulHi && node.op != Op::kPopcount && node.op != Op::kClz &&
         node.op != Op::kAny;
}

}  // namespace

HostMutator::HostMutator(const LoweredFunc& func, const Target& target,
                         const RuleSettings& settings)
    : AnalyzingMutator(func), target_(target), settings_(settings) {
  for (const Var& symbol : func.symbols) host_vars_.insert(symbol.get());
  for (const Param& param : func.params) {
    if (param.scalar) host_vars_.insert(param.scalar.get());
  }
}

Stmt HostMutator::VisitStmt(const Stmt& stmt) {
  if (!RunsOnHost(stmt)) return VisitDeviceStmt(stmt);
  if (const auto* let = stmt.As<LetNode>()) host_vars_.insert(let->var.get());
  if (const auto* loop = stmt.As<ForNode>()) host_vars_.insert(loop->axis.var.get());
  return AnalyzingMutator::VisitStmt(stmt);
}

bool HostMutator::HostCanEvaluate(const Expr& expr) const {
  if (!expr.is_pure() || expr.type().is_vector()) return false;
  if (const auto* var = expr.As<VarNode>()) return host_vars_.contains(var);
  if (expr->depth == 1) return true;
  if (expr.type().is_float() || expr->kind == ExprKind::kCall) return false;
  if (const auto* op = expr.As<OpNode>(); op != nullptr && !IsPlanOperation(*op)) return false;
  if (const auto* cast = expr.As<CastNode>(); cast != nullptr && cast->value.type().is_float()) {
    return false;
  }
  const std::vector<Expr> operands = Operands(expr);
  return std::all_of(operands.begin(), operands.end(),
                     [&](const Expr& operand) { return HostCanEvaluate(operand); });
}

bool HostMutator::RunsOnHost(const Stmt& stmt) const {
  if (const auto* let = stmt.As<LetNode>()) {
    return !let->value.type().is_float() && HostCanEvaluate(let->value);
  }
  if (const auto* alloc = stmt.As<AllocNode>()) {
    const BufferNode& buffer = *alloc->buffer;
    const bool is_local = buffer.shape.empty() && buffer.scope != Scope::kGlobal;
    return !is_local && !alloc->init && !buffer.type.is_vector() &&
           std::all_of(buffer.shape.begin(), buffer.shape.end(),
                       [&](const Expr& extent) { return HostCanEvaluate(extent); });
  }
  if (const auto* branch = stmt.As<IfNode>()) return HostCanEvaluate(branch->condition);
  if (const auto* loop = stmt.As<ForNode>()) {
    if (loop->parallel && !Contains(loop->body, StmtKind::kKernel)) return false;
    return HostCanEvaluate(loop->axis) && DeservesLaunch(loop->body, target_);
  }
  return stmt->kind == StmtKind::kBlock || stmt->kind == StmtKind::kView ||
         stmt->kind == StmtKind::kFault;
}

bool HasLaunchBinding(const Stmt& stmt) {
  bool found = false;
  ForEachStmt(stmt, [&](const Stmt& inner) {
    if (const auto* loop = inner.As<ForNode>()) found |= IsLaunchBinding(loop->axis);
    if (const auto* reduce = inner.As<ReduceNode>()) {
      found |= std::any_of(reduce->fold.axes.begin(), reduce->fold.axes.end(), IsLaunchBinding);
    }
  });
  return found;
}

}  // namespace codegen
