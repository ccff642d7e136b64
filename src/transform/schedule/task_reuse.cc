#include <algorithm>
#include <utility>

#include "codegen/ir/make.h"
#include "ir/substitute.h"
#include "transform/rewrite/folds.h"
#include "transform/schedule/contraction.h"
#include "transform/schedule/task_rules.h"

namespace codegen {
namespace {

// The outermost library functions that evaluating `expr` always calls.
void FindCostlyParts(const Expr& expr, std::vector<Expr>& parts) {
  if (const auto* op = expr.As<OpNode>(); op != nullptr && op->op >= Op::kExp) {
    if (!expr.type().is_vector()) parts.push_back(expr);
    return;
  }
  if (expr->kind == ExprKind::kIfExpr) return;
  for (const Expr& operand : Operands(expr)) FindCostlyParts(operand, parts);
}

// In loops over the range of `axis`, loads `value` from `kept`.
class KeptValueLoader : public IRMutator {
 public:
  KeptValueLoader(Axis axis, Expr value, Buffer kept)
      : axis_(std::move(axis)), value_(std::move(value)), kept_(std::move(kept)) {}

  int loads = 0;

  Stmt VisitStmt(const Stmt& stmt) override {
    const size_t outside = indices_.size();
    Stmt result = IRMutator::VisitStmt(stmt);
    indices_.resize(outside);
    return result;
  }

 protected:
  Axis VisitAxis(const Axis& axis) override {
    if (Equal(axis.begin, axis_.begin) && Equal(axis.end, axis_.end)) indices_.push_back(axis.var);
    return IRMutator::VisitAxis(axis);
  }

  Stmt VisitStmt_(const LetNode* node) override {
    if (indices_.empty()) return IRMutator::VisitStmt_(node);
    Expr resolved = definitions_.VisitExpr(node->value);
    if (resolved->size <= value_->size) definitions_.Replace(node->var, std::move(resolved));
    return IRMutator::VisitStmt_(node);
  }

  Expr VisitExpr_(const OpNode* node) override {
    if (node->op != value_.As<OpNode>()->op) return IRMutator::VisitExpr_(node);
    const Expr resolved = definitions_.VisitExpr(Expr(node));
    for (const Var& index : indices_) {
      if (!Equal(resolved, Substitute(value_, {{axis_.var, index}}))) continue;
      ++loads;
      return MakeLoad(kept_, {index - axis_.begin});
    }
    return IRMutator::VisitExpr_(node);
  }

 private:
  Axis axis_;
  Expr value_;
  Buffer kept_;
  std::vector<Var> indices_;
  IRMutator definitions_;
};

// The statements from a reduce on, with one of its values kept. Null if none is computed again.
Stmt KeepOneValue(const Fold& fold, const Stmt& rest) {
  std::vector<Expr> parts;
  for (const Expr& term : TermsOf(fold).value_or(std::vector<Expr>())) FindCostlyParts(term, parts);
  const Axis& axis = fold.axes[0];
  const FreeUses uses = parts.empty() ? FreeUses() : FindFreeUses(rest);
  for (const Expr& part : parts) {
    const auto is_written = [&](const Buffer& buffer) { return uses.Writes(buffer); };
    if (!Uses(part, axis.var) || std::ranges::any_of(FindFreeUses(part).reads, is_written))
      continue;
    const Buffer kept = MakeBuffer({.name = std::string(InfoOf(part.As<OpNode>()->op).name) + "s",
                                    .type = part.type(),
                                    .shape = {TripsOf(axis)}});
    KeptValueLoader loader(axis, part, kept);
    const Stmt readers = loader.VisitStmt(rest);
    if (loader.loads < 2) continue;
    const Stmt fill = MakeFor(axis, true, MakeStore(kept, {axis.var - axis.begin}, part));
    return MakeBlock({MakeAlloc(kept), Clone(fill), readers});
  }
  return {};
}

}  // namespace

Stmt KeepRepeatedValues(const Stmt& body, const HostMutator& host) {
  // Each attempt walks the rest of the body.
  constexpr int kMaxAttempts = 4;
  const std::vector<Stmt> stmts = Statements(body);
  int attempts = 0;
  for (auto stmt = stmts.begin(); stmt != stmts.end() && attempts < kMaxAttempts; ++stmt) {
    const auto* reduce = stmt->As<ReduceNode>();
    if (reduce == nullptr || reduce->fold.axes.size() != 1 ||
        !Nest::Of(reduce->fold).IsWorthSpreading() || !host.HostCanEvaluate(reduce->fold.axes[0])) {
      continue;
    }
    ++attempts;
    const Stmt rest = KeepOneValue(reduce->fold, MakeBlock({stmt, stmts.end()}));
    if (rest) return MakeBlock({MakeBlock({stmts.begin(), stmt}), rest});
  }
  return body;
}

}  // namespace codegen
