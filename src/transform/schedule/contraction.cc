#include "transform/schedule/contraction.h"

#include <algorithm>

namespace codegen {

Var WidenColumns(Nest& nest, const Contraction& contraction, Analyzer& analyzer) {
  const std::vector<Var> vars = nest.vars();
  if (vars.size() < 3 || !vars.back().SameAs(contraction.columns)) return contraction.columns;
  const Var& outer = vars[vars.size() - 2];
  if (outer.SameAs(contraction.rows)) return contraction.columns;
  Nest fused = nest;
  const Var columns = fused.Fuse({outer, contraction.columns});
  const AccessPattern pattern(fused.Build(), analyzer);
  const auto is_served = [&](const AccessPattern::Access& access) {
    const bool is_packed = access.is_in_reduce && access.StepOf(contraction.rows) == Step::kNone;
    return is_packed || access.StepOf(columns) <= Step::kDense;
  };
  if (!std::all_of(pattern.accesses.begin(), pattern.accesses.end(), is_served)) {
    return contraction.columns;
  }
  nest = std::move(fused);
  return columns;
}

std::optional<std::vector<Expr>> TermsOf(const Fold& fold) {
  constexpr int64_t kMaxTermSize = 400;
  IRMutator inliner;
  for (const Stmt& stmt : Statements(fold.body)) {
    const auto* let = stmt.As<LetNode>();
    const Expr value = let != nullptr ? inliner.VisitExpr(let->value) : Expr();
    if (!value || value->size > kMaxTermSize) return std::nullopt;
    inliner.Replace(let->var, value);
  }
  std::vector<Expr> terms = fold.values;
  for (Expr& term : terms) term = inliner.VisitExpr(term);
  return terms;
}

}  // namespace codegen
