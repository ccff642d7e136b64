#include "transform/operands.h"

#include "codegen/ir/visitor.h"

namespace codegen {
namespace {

class Rebuilder : public IRMutator {
 public:
  explicit Rebuilder(const std::vector<Expr>& operands) : operands_(operands) {}

  Expr Rebuild(const Expr& expr) { return IRMutator::VisitExpr(expr); }
  Expr VisitExpr(const Expr& /*operand*/) override { return operands_[next_++]; }

 private:
  const std::vector<Expr>& operands_;
  size_t next_ = 0;
};

}  // namespace

Expr WithOperands(const Expr& expr, const std::vector<Expr>& operands) {
  return operands.empty() ? expr : Rebuilder(operands).Rebuild(expr);
}

}  // namespace codegen
