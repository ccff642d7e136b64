#pragma once

#include "codegen/ir/visitor.h"
#include "codegen/target/target.h"
#include "transform/arith/algebra.h"

namespace codegen::arith {

// Simplifies an expression from the leaves up. A block expression stays as it is, and is neither
// dropped nor copied unless a condition rules it out.
class Rewriter : public IRMutator {
 public:
  // With a target, the casts into and out of types that it only stores stay where they are.
  Rewriter(Algebra& algebra, const Target* target) : algebra_(algebra), target_(target) {}

  Expr VisitExpr(const Expr& expr) override;

 protected:
  using IRMutator::VisitExpr_;
  Expr VisitExpr_(const VarNode* node) override;
  Expr VisitExpr_(const OpNode* node) override;
  Expr VisitExpr_(const CastNode* node) override;
  Expr VisitExpr_(const BitcastNode* node) override;
  Expr VisitExpr_(const IfExprNode* node) override;
  Expr VisitExpr_(const LoadNode* node) override;
  Expr VisitExpr_(const ShuffleNode* node) override;
  Expr VisitExpr_(const BlockExprNode* node) override { return Expr(node); }

 private:
  // rewriter.cc. Like all of these, they take operands that are simplified.
  bool Computes(DataType type) const;
  Expr RewriteOp(const Expr& expr);
  Expr RewriteCast(const Expr& expr);
  Expr Decide(const Expr& condition);
  Expr RewriteLogic(const OpNode* node);
  Expr RewriteChoice(const Choice& choice);

  // rewrite_indices.cc
  Expr SimplifyLeaves(const Expr& expr);
  Expr RewriteIndex(const Expr& expr);
  Expr RewriteIndexComparison(const OpNode* node);

  // rewrite_lanes.cc
  Expr RewriteVectorOp(const OpNode* node);
  Expr RewriteShuffle(const ShuffleNode* node);

  Algebra& algebra_;
  const Target* target_;
};

// Whether the expression's outermost node is one that polynomials of indices represent.
bool IsIndexArithmetic(const Expr& expr);

// Identities of wrapping integers, and those of floats that hold to the bit. Null if none applies.
Expr ApplyIdentities(const OpNode* node);

// See Analyzer::CanSpeculate.
bool CanSpeculate(Algebra& algebra, const Expr& expr);

}  // namespace codegen::arith
