#include "ir/text/exact_helpers.h"

#include <algorithm>
#include <utility>

#include "codegen/ir/make.h"

namespace codegen::text {

Helper ExactHelpers::Get(const Helper& helper) {
  if (helper->is_intrinsic) return helper;
  if (const auto found = copies_.find(helper); found != copies_.end()) return found->second;
  HelperNode copy = *helper;
  copy.body = VisitStmt(helper->body);
  copy.results = VisitExprs(helper->results);
  const bool is_same = copy.body.SameAs(helper->body) &&
                       std::equal(copy.results.begin(), copy.results.end(), helper->results.begin(),
                                  [](const Expr& a, const Expr& b) { return a.SameAs(b); });
  copy.name += "_exact";
  return copies_[helper] = is_same ? helper : std::make_shared<const HelperNode>(std::move(copy));
}

Expr ExactHelpers::VisitExpr_(const OpNode* node) {
  if (node->exact || !node->type.is_float() || !HasFreedom(node->op)) {
    return IRMutator::VisitExpr_(node);
  }
  return MakeOp(node->op, VisitExprs(node->args), /*exact=*/true, node->location);
}

Expr ExactHelpers::VisitExpr_(const CallNode* node) {
  const Helper callee = Get(node->callee);
  if (callee == node->callee) return IRMutator::VisitExpr_(node);
  return MakeCall(callee, VisitExprs(node->args), node->location);
}

}  // namespace codegen::text
