#include <bit>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "transform/analyzer.h"
#include "transform/passes.h"

namespace codegen {
namespace {

class AlignmentMarker : public AnalyzingMutator {
 public:
  using AnalyzingMutator::AnalyzingMutator;

 protected:
  using AnalyzingMutator::VisitExpr_;
  using AnalyzingMutator::VisitStmt_;

  Expr VisitExpr_(const LoadNode* node) override {
    std::vector<Expr> indices = Marked(node->indices);
    if (node->buffer->storage == Storage::kTexture && !node->type.is_vector()) {
      indices[0] = MarkedLane(indices[0]);
    }
    return MakeLoad(node->buffer, std::move(indices), VisitOptional(node->mask), node->location);
  }
  Stmt VisitStmt_(const StoreNode* node) override {
    return MakeStore(node->buffer, Marked(node->indices), VisitExpr(node->value),
                     VisitOptional(node->mask), node->location);
  }

 private:
  // A driver then sees that the lanes of one texel need one fetch.
  Expr MarkedLane(const Expr& index) {
    for (int lane = 0; lane < 4 && index.is_pure() && !AsInt(index); ++lane) {
      if (!analyzer().IsMultipleOf(index - lane, 4)) continue;
      // The lane, where it is an addend, would hide that the texels are the same.
      const OpNode* sum = AsOp(index, Op::kAdd);
      const std::optional<int64_t> addend = sum != nullptr ? AsInt(sum->args[1]) : std::nullopt;
      const Expr base = addend ? sum->args[0] : index;
      const int64_t offset = addend.value_or(0) - lane;
      const Expr first = offset == 0 ? base : base + offset;
      return (first >> 2) * 4 + lane;
    }
    return index;
  }

  std::vector<Expr> Marked(const std::vector<Expr>& original) {
    std::vector<Expr> indices = VisitExprs(original);
    const auto* ramp = indices.size() == 1 ? indices[0].As<RampNode>() : nullptr;
    if (ramp == nullptr || AsInt(ramp->stride) != 1 || AsInt(ramp->base)) return indices;
    const int lanes = ramp->type.lanes;
    if (!std::has_single_bit(static_cast<unsigned>(lanes)) ||
        !analyzer().IsMultipleOf(ramp->base, lanes)) {
      return indices;
    }
    Expr vectors = Divided(ramp->base, lanes);
    if (!vectors) vectors = ramp->base >> std::countr_zero(static_cast<unsigned>(lanes));
    return {MakeRamp(vectors * lanes, ramp->stride, lanes, ramp->location)};
  }

  // The quotient, if every term of a sum shows the factor.
  static Expr Divided(const Expr& expr, int factor) {
    if (const auto constant = AsInt(expr)) {
      return *constant % factor == 0 ? MakeIndex(*constant / factor) : Expr();
    }
    if (const OpNode* product = AsOp(expr, Op::kMul)) {
      const Expr scale = Divided(product->args[1], factor);
      if (!scale) return {};
      return AsInt(scale) == 1 ? product->args[0] : product->args[0] * scale;
    }
    const auto* sum = expr.As<OpNode>();
    if (sum == nullptr || (sum->op != Op::kAdd && sum->op != Op::kSub)) return {};
    const Expr a = Divided(sum->args[0], factor);
    const Expr b = Divided(sum->args[1], factor);
    return a && b ? MakeOp(sum->op, {a, b}) : Expr();
  }
};

}  // namespace

LoweredFunc MarkAlignment(const LoweredFunc& func, const PassContext& context) {
  if (context.target.execution == Execution::kTasks) return func;
  return func.WithBody(AlignmentMarker(func).VisitStmt(func.body));
}

}  // namespace codegen
