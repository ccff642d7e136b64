#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "codegen/ir/visitor.h"

namespace codegen {

struct Target;

// Constant bounds on an integer over all its lanes, both inclusive. An absent one is unknown.
struct ConstantRange {
  std::optional<int64_t> min;
  std::optional<int64_t> max;
};

// Inclusive bounds as expressions. A null one is unknown.
struct Interval {
  Expr min;
  Expr max;
  // Whether the bounds are reached, provided that no axis is empty.
  bool is_tight = false;
};

// Knows the ranges of variables and the conditions that hold at a point in a function, and reasons
// about integers with them. Every answer is sound; an unknown one is false or empty.
class Analyzer {
 public:
  Analyzer();
  // Knows that the symbols and the arguments' extents are not negative, and that the preconditions
  // hold.
  explicit Analyzer(const LoweredFunc& func);
  ~Analyzer();
  Analyzer(const Analyzer&) = delete;
  Analyzer& operator=(const Analyzer&) = delete;

  // Forgets, when it ends, everything learned since it began.
  class Scope {
   public:
    explicit Scope(Analyzer& analyzer);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Analyzer& analyzer_;
    size_t mark_;
  };

  // What these say of a load is about its value then, and nothing follows for a later one.
  void EnterAxis(const Axis& axis);
  void Define(const Var& var, const Expr& value);
  // For a variable that may differ in each iteration of the loops entered, such as a fold's result.
  void DefineUnknown(const Var& var);
  void Assume(const Expr& condition);
  // That arithmetic on the index is far from overflow, as it is on symbols and loop variables.
  void AssumeModerate(const Var& var);

  // With a target, casts into and out of the types that it only stores stay where they are.
  Expr Simplify(const Expr& expr, const Target* target = nullptr);
  // For a vector, in every lane.
  bool CanProve(const Expr& condition);
  // Whether it is harmless to evaluate `expr` here even if the program would not, also in a
  // legalized kernel: no load, no divisor that may be 0, no index that may overflow.
  bool CanSpeculate(const Expr& expr);
  ConstantRange RangeOf(const Expr& expr);
  // Scalar bounds on an index that hold as `axes` and the lanes vary, in terms of other variables.
  Interval IntervalOver(const Expr& expr, const std::vector<Axis>& axes);
  // s, if the scalar index `expr` is `base + s * var` where neither base nor s depends on `var`.
  // It looks through definitions. Otherwise null.
  Expr StrideOf(const Expr& expr, const Var& var);
  // Whether every value of the scalar index `expr` is a multiple of `factor`.
  bool IsMultipleOf(const Expr& expr, int64_t factor);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// A mutator whose analyzer always knows the loops, definitions and conditions around the node that
// is being visited, as they are after mutation.
class AnalyzingMutator : public IRMutator {
 public:
  explicit AnalyzingMutator(const LoweredFunc& func) : analyzer_(func) {}

 protected:
  Analyzer& analyzer() { return analyzer_; }

  virtual Expr VisitAssuming(const Expr& condition, const Expr& expr);
  virtual Stmt VisitAssuming(const Expr& condition, const Stmt& stmt);

  // Enters the axis, so whoever overrides the visit of a loop must open a Scope around it.
  Axis VisitAxis(const Axis& axis) override;
  using IRMutator::VisitExpr_;
  using IRMutator::VisitStmt_;
  Expr VisitExpr_(const IfExprNode* node) override;
  Expr VisitExpr_(const BlockExprNode* node) override;
  Stmt VisitStmt_(const LetNode* node) override;
  Stmt VisitStmt_(const AtomicNode* node) override;
  Stmt VisitStmt_(const WhileNode* node) override;
  Stmt VisitStmt_(const KernelNode* node) override;
  Stmt VisitStmt_(const IfNode* node) override;
  Stmt VisitStmt_(const ForNode* node) override;
  Stmt VisitStmt_(const ReduceNode* node) override;
  Stmt VisitStmt_(const ScanNode* node) override;

 private:
  Analyzer analyzer_;
};

}  // namespace codegen
