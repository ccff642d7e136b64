#include "ir/name_shared.h"

#include <fmt/core.h>

#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "ir/limits.h"
#include "ir/substitute.h"

namespace codegen {
namespace {

// Repeating a node this small costs little, and keeps indices in sight of the analyses.
constexpr int64_t kLargestRepeatedNode = 8;

class Namer : private IRMutator {
 public:
  std::vector<Expr> Run(const std::vector<Expr>& roots, std::vector<Stmt>& stmts) {
    for (const Expr& root : roots) Survey(root);
    for (const Expr& root : roots) MarkCertain(root);
    std::vector<Expr> trees = VisitExprs(roots);
    stmts.insert(stmts.end(), outermost_.lets.begin(), outermost_.lets.end());
    return trees;
  }

 private:
  struct Facts {
    int uses = 0;
    // Whether evaluating it where the program would not can neither fail nor hang.
    bool is_harmless = false;
  };

  // The roots, or one side of a lazy `if`.
  struct Region {
    Region* outer = nullptr;
    // The nodes that are evaluated whenever the region is, and not by an outer one.
    std::unordered_set<const ExprNode*> certain = {};
    std::unordered_map<const ExprNode*, Expr> names = {};
    std::vector<Stmt> lets = {};
  };

  bool Survey(const Expr& expr) {
    Facts& facts = facts_[expr.get()];
    if (facts.uses++ > 0) return facts.is_harmless;
    const bool may_overflow = expr.type().is_index() && expr->depth > 1;
    bool is_harmless = expr.is_pure() && !may_overflow && expr->kind != ExprKind::kCall;
    if (expr->kind != ExprKind::kBlockExpr) {
      for (const Expr& operand : Operands(expr)) is_harmless &= Survey(operand);
    }
    return facts.is_harmless = is_harmless;
  }

  // The outermost region that may evaluate `expr`, or null if none is known to.
  Region* HomeOf(const Expr& expr) {
    if (facts_.at(expr.get()).is_harmless) return &outermost_;
    Region* region = current_;
    while (region != nullptr && !region->certain.contains(expr.get())) region = region->outer;
    return region;
  }

  void MarkCertain(const Expr& expr) {
    if (HomeOf(expr) != nullptr) return;
    current_->certain.insert(expr.get());
    if (const auto* choice = expr.As<IfExprNode>()) {
      MarkCertain(choice->condition);
    } else if (expr->kind != ExprKind::kBlockExpr) {
      for (const Expr& operand : Operands(expr)) MarkCertain(operand);
    }
  }

  Expr VisitExpr(const Expr& expr) override {
    if (++visits_ > kMaxFunctionNodes) {
      throw SourceError({}, fmt::format("an expression is over the limit of {} nodes; name with "
                                        "`let` what its lazy branches share",
                                        kMaxFunctionNodes));
    }
    const bool is_large = expr->size > kLargestRepeatedNode || expr->has_block;
    if (!is_large || facts_.at(expr.get()).uses == 1) return IRMutator::VisitExpr(expr);
    Region* home = HomeOf(expr);
    Expr& name = home->names[expr.get()];
    if (!name) {
      Region* user = std::exchange(current_, home);
      name = NameValue(IRMutator::VisitExpr(expr), "t", home->lets);
      current_ = user;
    }
    return name;
  }

  Expr VisitBranch(const Expr& value) {
    Region region{current_};
    current_ = &region;
    MarkCertain(value);
    const Expr tree = VisitExpr(value);
    current_ = region.outer;
    return MakeBlockExpr(MakeBlock(std::move(region.lets)), tree);
  }

  using IRMutator::VisitExpr_;
  Expr VisitExpr_(const IfExprNode* node) override {
    const Expr condition = VisitExpr(node->condition);
    const Expr then_value = VisitBranch(node->then_value);
    return MakeIfExpr(condition, then_value, VisitBranch(node->else_value), node->location);
  }
  Expr VisitExpr_(const BlockExprNode* node) override { return Cloner().VisitExpr(Expr(node)); }

  std::unordered_map<const ExprNode*, Facts> facts_;
  Region outermost_;
  Region* current_ = &outermost_;
  int64_t visits_ = 0;
};

}  // namespace

std::vector<Expr> NameSharedNodes(const std::vector<Expr>& roots, std::vector<Stmt>& stmts) {
  for (const Expr& root : roots) {
    if (!root) throw SourceError({}, "an expression is missing");
  }
  return Namer().Run(roots, stmts);
}

}  // namespace codegen
