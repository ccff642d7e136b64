#include "transform/schedule/use_intrinsic.h"

#include <algorithm>
#include <unordered_map>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

// The intrinsic's result as one expression over its parameters.
Expr PatternOf(const HelperNode& intrinsic) {
  constexpr int64_t kMaxPatternSize = 1000;
  bool is_formula = intrinsic.results.size() == 1;
  IRMutator inliner;
  for (const Stmt& stmt : Statements(intrinsic.body)) {
    const auto* let = stmt.As<LetNode>();
    const Expr value = let != nullptr ? inliner.VisitExpr(let->value) : Expr();
    is_formula &= value && value->size <= kMaxPatternSize;
    if (is_formula) inliner.Replace(let->var, value);
  }
  Expr pattern = inliner.VisitExpr(intrinsic.results[0]);
  ForEachExpr(pattern, [&](const Expr& part) {
    const ExprKind kind = part->kind;
    is_formula &= part->depth == 1 || kind == ExprKind::kOp || kind == ExprKind::kCast ||
                  kind == ExprKind::kBitcast || kind == ExprKind::kBroadcast;
  });
  for (const Var& param : intrinsic.params) is_formula &= Uses(pattern, param);
  if (is_formula && pattern->depth > 1) return pattern;
  throw Error("the body of '" + intrinsic.name +
              "' must be one formula of operations and casts that uses every parameter");
}

class IntrinsicMatcher : public IRMutator {
 public:
  explicit IntrinsicMatcher(Helper intrinsic)
      : intrinsic_(std::move(intrinsic)), pattern_(PatternOf(*intrinsic_)) {}

  bool found() const { return found_; }

  Expr VisitExpr(const Expr& expr) override {
    Bindings bindings;
    if (expr->kind == ExprKind::kVar || !Match(pattern_, expr, bindings)) {
      return IRMutator::VisitExpr(expr);
    }
    found_ = true;
    std::vector<Expr> args;
    args.reserve(intrinsic_->params.size());
    for (const Var& param : intrinsic_->params) args.push_back(VisitExpr(bindings.at(param.get())));
    return MakeCall(intrinsic_, std::move(args), expr->location);
  }

 protected:
  Stmt VisitStmt_(const LetNode* node) override {
    if (node->value.is_pure()) definitions_[node->var.get()] = node->value;
    return IRMutator::VisitStmt_(node);
  }

 private:
  using Bindings = std::unordered_map<const VarNode*, Expr>;

  bool Match(const Expr& pattern, const Expr& expr, Bindings& bindings) const {
    if (pattern.type() != expr.type()) return false;
    if (const auto* param = pattern.As<VarNode>()) {
      return Equal(bindings.emplace(param, expr).first->second, expr);
    }
    if (const auto found = definitions_.find(expr.As<VarNode>()); found != definitions_.end()) {
      return Match(pattern, found->second, bindings);
    }
    if (pattern->depth == 1 || pattern->kind != expr->kind) return Equal(pattern, expr);
    if (const auto* wanted = pattern.As<OpNode>()) {
      const OpNode& given = *expr.As<OpNode>();
      // An exact operation may stand in for a free one, but not the reverse.
      if (wanted->op != given.op || (given.exact && !wanted->exact)) return false;
    }
    return std::ranges::equal(Operands(pattern), Operands(expr),
                              [&](const Expr& a, const Expr& b) { return Match(a, b, bindings); });
  }

  Helper intrinsic_;
  Expr pattern_;
  Bindings definitions_;
  bool found_ = false;
};

}  // namespace

Stmt UseIntrinsic(const Stmt& body, const Helper& intrinsic) {
  IntrinsicMatcher matcher(intrinsic);
  Stmt result = matcher.VisitStmt(body);
  if (matcher.found()) return result;
  throw Error("no expression has the form of the body of '" + intrinsic->name + "'");
}

}  // namespace codegen
