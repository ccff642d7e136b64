#include "transform/fission/fission.h"

#include <algorithm>

#include "codegen/ir/make.h"
#include "ir/substitute.h"
#include "transform/fission/fold_passes.h"

namespace codegen {
namespace {

// `if condition { fault }`.
const IfNode* AsCheck(const Stmt& stmt) {
  const auto* branch = stmt.As<IfNode>();
  const bool is_check = branch != nullptr && branch->then_body->kind == StmtKind::kFault &&
                        IsEmpty(branch->else_body);
  return is_check ? branch : nullptr;
}

Stage Guarded(const Stage& stage, const Expr& condition, const Stmt& body) {
  Stage result = stage.WithBody(body);
  result.context.push_back({{}, condition});
  return result;
}

}  // namespace

bool Fission::IsStable(const Expr& expr, const Stmt& stmt) const {
  return expr.is_pure() ||
         !outer_.Overlaps(FindFreeUses(expr).reads, outer_.RootsOf(FindFreeUses(stmt).writes));
}

Stmt Fission::SplitBranches(const Stage& stage, const IfNode& branch, const StageRewrite& next) {
  const Expr& condition = branch.condition;
  const auto side = [&](const Stage& inner) { return IsEmpty(inner.body) ? Stmt() : next(inner); };
  if (outer_.IsUniform(condition)) {
    return outer_.Branch(
        condition, [&] { return MakeBlock({side(stage.WithBody(branch.then_body))}); },
        [&] { return MakeBlock({side(stage.WithBody(branch.else_body))}); });
  }
  if (!IsStable(condition, stage.body)) {
    const Var taken = MakeVar("taken", kBool, branch.location);
    const Stmt rest = MakeIf(taken, branch.then_body, branch.else_body, branch.location);
    return Distribute(stage, {MakeLet(taken, condition), rest}, next);
  }
  const Stmt first = side(Guarded(stage, condition, branch.then_body));
  return MakeBlock({first, side(Guarded(stage, Not(condition), branch.else_body))});
}

std::optional<Axis> Fission::Enclose(const ForNode& loop, Stage& inner) {
  const Axis axis = inner.Resolve(loop.axis);
  Axis hull{axis.var, outer_.LowerBound(axis.begin, inner.axes),
            outer_.UpperBound(axis.end, inner.axes)};
  if (!IsStable(axis.begin, loop.body) || !IsStable(axis.end, loop.body)) return std::nullopt;
  if (!hull.begin || !hull.end) return std::nullopt;
  if (!outer_.IsUniform(axis.begin)) inner.context.push_back({{}, axis.var >= axis.begin});
  if (!outer_.IsUniform(axis.end)) inner.context.push_back({{}, axis.var < axis.end});
  return hull;
}

std::optional<Stage> Fission::Absorb(const Stage& stage, const ForNode& loop) {
  Stage inner = stage.WithBody(loop.body);
  const std::optional<Axis> hull = Enclose(loop, inner);
  if (!hull) return std::nullopt;
  inner.axes.push_back(*hull);
  return inner;
}

Stmt Fission::Interchange(const Stage& stage, const ForNode& loop, const StageRewrite& next) {
  // The variable becomes uniform, which it must not be in other copies of the loop.
  const Stmt copy = Clone(Stmt(&loop));
  Stage inner = stage.WithBody(copy.As<ForNode>()->body);
  const std::optional<Axis> hull = Enclose(*copy.As<ForNode>(), inner);
  if (!hull) return {};
  const OuterScope::Scope scope(outer_);
  outer_.EnterAxis(*hull);
  return MakeFor(*hull, false, next(inner), loop.location);
}

Stage Fission::AbsorbAll(Stage stage) {
  while (true) {
    const auto* loop = stage.body.As<ForNode>();
    if (loop == nullptr || !loop->parallel || loop->axis.binding != Binding::kNone) return stage;
    std::optional<Stage> wider = Absorb(stage, *loop);
    if (!wider) return stage;
    stage = std::move(*wider);
  }
}

std::optional<Stage> Fission::Expand(const Stage& stage, const ScanNode& scan) {
  const std::optional<std::vector<Expr>> sizes = SizesOf(scan.fold, stage, outer_);
  if (!sizes) return std::nullopt;
  return stage.WithBody(ExpandScan(scan, sizes->front(), outer_));
}

Stmt Fission::Spread(const Stage& stage, const StageRewrite& next) {
  const Stage wide = AbsorbAll(stage);
  return Distribute(wide, CutAround(Statements(wide.body), HasParallelWork),
                    [&](const Stage& piece) { return SpreadStatement(piece, next); });
}

Stmt Fission::SpreadStatement(const Stage& stage, const StageRewrite& next) {
  if (!HasParallelWork(stage.body)) return next(stage);
  const auto again = [&](const Stage& inner) { return Spread(inner, next); };
  if (const auto* branch = stage.body.As<IfNode>()) return SplitBranches(stage, *branch, again);
  std::optional<Stage> wider;
  if (const auto* scan = stage.body.As<ScanNode>()) wider = Expand(stage, *scan);
  if (const auto* loop = stage.body.As<ForNode>()) {
    if (loop->parallel) {
      wider = Absorb(stage, *loop);
    } else if (Stmt outside = Interchange(stage, *loop, again)) {
      return outside;
    }
  }
  return wider ? again(*wider) : next(stage);
}

Stmt Fission::RewriteWork(const Stmt& body, const StageRewrite& next) {
  return RewriteWork(Stage{.body = body}, next);
}

Stmt Fission::RewriteWork(const Stage& stage, const StageRewrite& next) {
  const auto stands_alone = [&](const Stmt& stmt) {
    const IfNode* check = AsCheck(stmt);
    return HasParallelWork(stmt) || stmt->kind == StmtKind::kFault ||
           (check != nullptr && outer_.IsUniform(check->condition));
  };
  return Distribute(stage, CutAround(Statements(stage.body), stands_alone),
                    [&](const Stage& piece) { return RewriteStatement(piece, next); });
}

Stmt Fission::RewriteStatement(const Stage& stage, const StageRewrite& next) {
  const Stmt& stmt = stage.body;
  if (stmt->kind == StmtKind::kFault || stmt->kind == StmtKind::kKernel) return stage.ToStmt();
  const auto inside = [&](const Stage& inner) { return RewriteWork(inner, next); };
  const auto* branch = stmt.As<IfNode>();
  if (branch != nullptr && outer_.IsUniform(branch->condition)) {
    if (AsCheck(stmt) != nullptr) {
      outer_.analyzer().Assume(Not(branch->condition));
      return stmt;
    }
    return SplitBranches(stage, *branch, inside);
  }
  const auto* loop = stmt.As<ForNode>();
  if (loop != nullptr && !loop->parallel && outer_.IsUniform(loop->axis.begin) &&
      outer_.IsUniform(loop->axis.end) && HasParallelWork(stmt)) {
    return Interchange(stage, *loop, inside);
  }
  return next(stage);
}

bool HasParallelWork(const Stmt& stmt) {
  if (const auto* block = stmt.As<BlockNode>()) {
    return std::any_of(block->stmts.begin(), block->stmts.end(), HasParallelWork);
  }
  if (const auto* branch = stmt.As<IfNode>()) {
    return HasParallelWork(branch->then_body) || HasParallelWork(branch->else_body);
  }
  if (const auto* loop = stmt.As<ForNode>()) return loop->parallel || HasParallelWork(loop->body);
  if (const auto* loop = stmt.As<WhileNode>()) return HasParallelWork(loop->body);
  return stmt->kind == StmtKind::kScan || stmt->kind == StmtKind::kKernel;
}

std::vector<Stmt> CutAround(const std::vector<Stmt>& stmts,
                            const std::function<bool(const Stmt&)>& stands_alone) {
  std::vector<Stmt> parts;
  std::vector<Stmt> run;
  const auto end_run = [&] {
    if (!run.empty()) parts.push_back(MakeBlock(std::move(run)));
    run.clear();
  };
  for (const Stmt& stmt : stmts) {
    const bool alone = stands_alone(stmt);
    if (alone) end_run();
    run.push_back(stmt);
    if (alone) end_run();
  }
  end_run();
  return parts;
}

}  // namespace codegen
