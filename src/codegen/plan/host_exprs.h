#pragma once

#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "codegen/ir/nodes.h"
#include "runtime/plan/plan.h"

namespace codegen {

// Translates IR expressions into those of a function's plan.
class HostExprs {
 public:
  // Gives the parameters and symbols of `func` their slots.
  HostExprs(const LoweredFunc& func, FunctionPlan& plan);

  // Forgets all variables but the parameters and symbols of `func`, a form of the same function.
  void BindSignature(const LoweredFunc& func);
  // A new slot for a host variable.
  int32_t AddSlot(const Var& var);
  // Uses of `var` become `value`, which is translated only if there is one.
  void Alias(const Var& var, const Expr& value);

  // Throws UnsupportedError if the host cannot compute `expr`.
  ExprId Translate(const Expr& expr);

 private:
  ExprId TryTranslate(const Expr& expr);
  ExprId TranslateNode(const Expr& expr);
  ExprId TranslateCall(const CallNode& call);
  ExprId TranslateBlock(const Stmt& body, const Expr& value);
  ExprId Apply(PlanOp op, const Expr& expr);
  ExprId Intern(const PlanExpr& expr);
  void SetSlot(const Var& var, size_t slot);

  FunctionPlan& plan_;
  // Each entry keeps its key alive, so that no later node takes its address.
  std::unordered_map<const ExprNode*, std::pair<Expr, ExprId>> translated_;
  std::unordered_map<const ExprNode*, std::pair<Var, Expr>> aliases_;
  std::map<std::tuple<PlanOp, DataType, std::array<ExprId, 3>, uint64_t>, ExprId> interned_;
};

}  // namespace codegen
