// NVIDIA's compilers for CUDA, OpenCL and GLSL join min(min(a, -b), c) on 32-bit integers into one
// instruction, and drop the sign. They can make either half of that from other forms, so both are
// hidden behind a zero that only the host knows.

#include <unordered_map>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "transform/late_rewriter.h"
#include "transform/passes.h"

namespace codegen {
namespace {

// Null unless `node` is -x, 0 - x or x * -1.
Expr NegatedBy(const OpNode& node) {
  const auto is_minus_one = [](const Expr& x) {
    return static_cast<int32_t>(AsInt(x).value_or(0)) == -1;
  };
  if (node.op == Op::kNeg) return node.args[0];
  if (node.op == Op::kSub && AsInt(node.args[0]) == 0) return node.args[1];
  if (node.op == Op::kMul && is_minus_one(node.args[1])) return node.args[0];
  return {};
}

class NegationHider : public LateRewriter {
 public:
  explicit NegationHider(int index_bits) : index_bits_(index_bits) {}

 protected:
  using LateRewriter::VisitStmt_;

  Stmt VisitStmt_(const LetNode* node) override {
    definitions_.emplace(node->var.get(), node->value);
    return LateRewriter::VisitStmt_(node);
  }

  Expr Rewrite(const OpNode& original, const OpNode& node) override {
    const DataType type = node.type.element();
    if (!type.is_integer() || (type.is_index() ? index_bits_ : type.bits) != 32) return Expr(&node);
    if (const Expr negated = NegatedBy(node)) return HiddenZero(type) - negated;
    if (node.op != Op::kMin && node.op != Op::kMax) return Expr(&node);
    std::vector<Expr> args = node.args;
    for (size_t i = 0; i < args.size(); ++i) {
      if (MayContinueChain(original.args[i], node.op)) args[i] = args[i] ^ HiddenZero(type);
    }
    return MakeOp(node.op, std::move(args), /*exact=*/false, node.location);
  }

 private:
  bool MayContinueChain(const Expr& expr, Op op) const {
    if (const auto known = definitions_.find(expr.As<VarNode>()); known != definitions_.end()) {
      return MayContinueChain(known->second, op);
    }
    if (const auto* load = expr.As<LoadNode>()) return load->buffer->scope == Scope::kPrivate;
    if (const auto* node = expr.As<OpNode>()) return node->op == op || node->op == Op::kSelect;
    if (const auto* cast = expr.As<CastNode>()) return MayContinueChain(cast->value, op);
    if (const auto* all = expr.As<BroadcastNode>()) return MayContinueChain(all->value, op);
    return expr->depth > 1;
  }

  int index_bits_;
  std::unordered_map<const VarNode*, Expr> definitions_;
};

}  // namespace

LoweredFunc HideNegations(const LoweredFunc& func, const PassContext& context) {
  if (context.target.execution == Execution::kTasks) return func;
  return func.WithBody(NegationHider(context.index_bits).VisitStmt(func.body));
}

}  // namespace codegen
