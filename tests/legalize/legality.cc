#include "legalize/legality.h"

#include <bit>
#include <set>

#include "codegen/ir/text.h"
#include "codegen/ir/visitor.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

bool IsCore(Op op, DataType type) {
  if (op <= Op::kMul || op == Op::kNeg || op == Op::kSelect || IsComparison(op)) return true;
  if (type.is_float()) return op == Op::kDiv || op == Op::kSqrt;
  return op == Op::kTruncDiv || op == Op::kTruncMod || op == Op::kMin || op == Op::kMax ||
         (op >= Op::kAnd && op <= Op::kShr);
}

class LegalityChecker : public IRVisitor {
 public:
  explicit LegalityChecker(const Target& target) : target_(target) {}

  std::string complaint;

  void VisitExpr(const Expr& expr) override {
    const DataType type = expr.type();
    const auto* cast = expr.As<CastNode>();
    Require(HasArithmetic(type), "type", expr);
    Require(type.lanes <= target_.max_lanes && std::has_single_bit(type.lanes), "lanes", expr);
    Require(!expr->has_block, "block", expr);
    if (cast != nullptr && cast->value->kind == ExprKind::kLoad) {
      return IRVisitor::VisitExpr(cast->value);
    }
    IRVisitor::VisitExpr(expr);
  }

 protected:
  using IRVisitor::VisitExpr_;
  using IRVisitor::VisitStmt_;

  // The host evaluates these.
  void DefineBuffer(const Buffer& /*buffer*/) override {}
  void VisitAxis(const Axis& axis) override {
    if (!IsGroup(axis.binding) && !IsThread(axis.binding)) IRVisitor::VisitAxis(axis);
  }

  void VisitExpr_(const OpNode* node) override {
    const DataType type = node->args.back().type();
    Require(IsCore(node->op, type) || target_.HasBuiltin(InfoOf(node->op).name, type), "operation",
            Expr(node));
    Require(!type.is_vector() || target_.vector_arithmetic, "vector arithmetic", Expr(node));
    const bool must_round = node->exact && (node->op == Op::kDiv || node->op == Op::kSqrt);
    Require(!must_round || target_.exact_division || type.bits == 64, "exact operation",
            Expr(node));
    IRVisitor::VisitExpr_(node);
  }

  void VisitExpr_(const CastNode* node) override {
    Require(!node->type.is_bool() && !node->value.type().is_bool(), "cast", Expr(node));
    IRVisitor::VisitExpr_(node);
  }

  void VisitExpr_(const CallNode* node) override {
    IRVisitor::VisitExpr_(node);
    if (!seen_.insert(node->callee).second) return;
    if (node->callee->body) VisitStmt(node->callee->body);
    VisitExpr(node->callee->results[0]);
  }

  void VisitExpr_(const LoadNode* node) override { CheckAccess(*node, Expr(node)); }

  void VisitStmt_(const StoreNode* node) override {
    CheckAccess(*node, node->value);
    const auto* cast = node->value.As<CastNode>();
    VisitExpr(cast != nullptr && !HasArithmetic(cast->type) ? cast->value : node->value);
  }

  void VisitStmt_(const AtomicNode* node) override {
    const DataType type = node->buffer->type;
    Require(type == kU32 || target_.atomic_types.contains(type), "atomic", node->value);
    IRVisitor::VisitStmt_(node);
  }

 private:
  bool HasArithmetic(DataType type) const { return type.is_index() || target_.HasType(type); }

  template <typename Node>
  void CheckAccess(const Node& node, const Expr& shown) {
    const DataType type = node.buffer->type;
    const bool is_local =
        node.buffer->scope == Scope::kPrivate || node.buffer->scope == Scope::kShared;
    Require(type.is_index() || target_.storage_types.contains(type) ||
                (is_local && HasArithmetic(type)),
            "storage", shown);
    Require(!node.mask || target_.masked_access, "mask", shown);
    for (const Expr& index : node.indices) {
      const auto* ramp = index.As<RampNode>();
      const bool is_dense = ramp != nullptr && AsInt(ramp->stride) == 1;
      Require(is_dense || !index.type().is_vector() || target_.masked_access, "gather", shown);
      VisitExpr(index);
    }
  }

  void Require(bool holds, const std::string& what, const Expr& expr) {
    if (!holds && complaint.empty()) complaint = "illegal " + what + ": " + Print(expr);
  }

  const Target& target_;
  std::set<Helper> seen_;
};

}  // namespace

std::string FindIllegal(const LoweredFunc& func, const Target& target) {
  LegalityChecker checker(target);
  ForEachStmt(func.body, [&](const Stmt& stmt) {
    if (const auto* kernel = stmt.As<KernelNode>()) checker.VisitStmt(kernel->body);
  });
  return checker.complaint;
}

}  // namespace codegen
