// For 0 <= x < 2^31 and s = ceil(log2(d)), x / d is (mulhi(x, m) + x) >> s, where
// m = 2^32 * (2^s - d) / d + 1. Granlund and Montgomery (1994) prove it.

#include <unordered_map>

#include "codegen/ir/make.h"
#include "transform/analyzer.h"
#include "transform/late_rewriter.h"
#include "transform/passes.h"

namespace codegen {
namespace {

// For each division of an index by a variable, whether it is of a natural number by a positive one
// wherever it stands.
class DivisionFinder : public AnalyzingMutator {
 public:
  using AnalyzingMutator::AnalyzingMutator;

  std::unordered_map<const OpNode*, bool> is_natural;

 protected:
  using AnalyzingMutator::VisitExpr_;

  Expr VisitExpr_(const OpNode* node) override {
    const bool divides = node->op == Op::kTruncDiv || node->op == Op::kTruncMod;
    if (divides && node->type == kIndex && !AsInt(node->args[1])) {
      is_natural.try_emplace(node, true).first->second &=
          analyzer().CanProve(And(node->args[0] >= 0, node->args[1] > 0));
    }
    return AnalyzingMutator::VisitExpr_(node);
  }
};

class DivisionRewriter : public LateRewriter {
 public:
  explicit DivisionRewriter(const LoweredFunc& func) : finder_(func) {
    finder_.VisitStmt(func.body);
  }

 protected:
  Expr Rewrite(const OpNode& original, const OpNode& node) override {
    // The dividend is written out two or three times.
    constexpr int64_t kMaxSize = 48;
    const auto found = finder_.is_natural.find(&original);
    if (found == finder_.is_natural.end() || !found->second) return Expr(&node);
    const Expr& x = node.args[0];
    const Expr known = OnHost(original.args[1]);
    if (!known || !x.is_pure() || x->size > kMaxSize) return Expr(&node);

    const Expr divisor = MakeCast(kI64, Max(Min(known, INT32_MAX), 1));
    const Expr shift = 64 - MakeOp(Op::kClz, {divisor - 1});
    const Expr factor = (((1 << shift) - divisor) << 32) / divisor + 1;
    const Expr bits = MakeCast(kU32, x);
    const Expr high = MakeOp(Op::kMulHi, {bits, FromHost("reciprocal", MakeCast(kU32, factor))});
    const Expr quotient =
        MakeCast(kIndex, (high + bits) >> FromHost("shift", MakeCast(kU32, shift)));
    return node.op == Op::kTruncDiv ? quotient : x - quotient * node.args[1];
  }

 private:
  DivisionFinder finder_;
};

}  // namespace

LoweredFunc MultiplyToDivide(const LoweredFunc& func, const PassContext& context) {
  if (context.index_bits != 32 || context.target.execution == Execution::kTasks ||
      !context.target.HasBuiltin("mulhi", kU32)) {
    return func;
  }
  return func.WithBody(DivisionRewriter(func).VisitStmt(func.body));
}

}  // namespace codegen
