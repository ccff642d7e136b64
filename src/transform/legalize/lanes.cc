#include <algorithm>

#include "ir/analysis.h"
#include "transform/legalize/lane_parts.h"
#include "transform/legalize/legalize.h"
#include "transform/legalize/splitting_rewriter.h"
#include "transform/legalize/vector_access.h"

namespace codegen::legalize {
namespace {

class LaneRewriter : public SplittingRewriter {
 public:
  using SplittingRewriter::SplittingRewriter;

 protected:
  using SplittingRewriter::VisitExpr_;
  using SplittingRewriter::VisitStmt_;

  std::vector<DataType> PartTypes(DataType type) const override {
    std::vector<DataType> types;
    for (const int width : WidthsOf(type)) types.push_back(type.WithLanes(width));
    return types;
  }

  std::string PartName(const std::string& name, size_t part) const override {
    return name + "_" + std::to_string(part);
  }

  Exprs SplitOperation(const Expr& expr) override {
    if (const auto* load = expr.As<LoadNode>()) return AccessOf(*load).Load();
    if (const auto* shuffle = expr.As<ShuffleNode>()) return SplitShuffle(*shuffle);
    if (const auto* ramp = expr.As<RampNode>()) return SplitRamp(*ramp);
    if (const auto* call = expr.As<CallNode>()) {
      return Regroup({Name(VisitExpr_(call), call->callee->name)}, WidthsOf(expr.type()));
    }
    if (const auto* broadcast = expr.As<BroadcastNode>()) {
      const Expr value = Reusable(VisitExpr(broadcast->value), "each");
      Exprs parts;
      for (const int width : WidthsOf(expr.type())) parts.push_back(MakeBroadcast(value, width));
      return parts;
    }
    return SplitElementwise(expr);
  }

  Expr VisitExpr_(const ShuffleNode* node) override { return SplitShuffle(*node)[0]; }

  Expr VisitExpr_(const OpNode* node) override {
    if (node->op == Op::kAny) return AnyLane(Split(node->args[0]));
    return SplittingRewriter::VisitExpr_(node);
  }

  // An intrinsic takes and gives whole vectors, whatever their lanes.
  Expr VisitExpr_(const CallNode* node) override {
    Exprs args;
    for (const Expr& arg : node->args) args.push_back(MakeConcat(Split(arg)));
    return MakeCall(node->callee, std::move(args), node->location);
  }

  Expr VisitExpr_(const LoadNode* node) override {
    if (IsPlain(*node, node->type)) return SplittingRewriter::VisitExpr_(node);
    return AccessOf(*node).Load()[0];
  }

  Stmt VisitStmt_(const StoreNode* node) override {
    if (IsPlain(*node, node->value.type())) return SplittingRewriter::VisitStmt_(node);
    VectorAccess access = AccessOf(*node);
    access.Store(Split(node->value));
    return {};
  }

 private:
  std::vector<int> WidthsOf(DataType type) const { return PartWidths(type.lanes, target()); }

  // Whether a load or a store moves exactly one element of its buffer.
  template <typename Node>
  static bool IsPlain(const Node& node, DataType moved) {
    return moved == node.buffer->type && !node.mask;
  }

  template <typename Node>
  VectorAccess AccessOf(const Node& node) {
    const auto split = [this](const Expr& expr) { return Split(expr); };
    return {*this, split, node.buffer, node.indices, node.mask, node.location};
  }

  Exprs SplitElementwise(const Expr& expr) {
    std::vector<Exprs> operands;
    for (const Expr& operand : Operands(expr)) operands.push_back(Split(operand));
    Exprs parts;
    for (size_t i = 0; i < operands[0].size(); ++i) {
      Exprs args;
      for (const Exprs& operand : operands) args.push_back(operand[i]);
      if (const auto* op = expr.As<OpNode>()) {
        parts.push_back(MakeOp(op->op, std::move(args), op->exact, op->location));
      } else if (expr->kind == ExprKind::kCast) {
        parts.push_back(MakeCast(expr.type(), args[0], expr->location));
      } else {
        parts.push_back(MakeBitcast(expr.type(), args[0], expr->location));
      }
    }
    return parts;
  }

  Exprs SplitRamp(const RampNode& node) {
    const Expr base = Reusable(VisitExpr(node.base), "first");
    const Expr stride = Reusable(VisitExpr(node.stride), "stride");
    Exprs parts;
    int first = 0;
    for (const int width : WidthsOf(node.type)) {
      parts.push_back(SliceRamp(base, stride, first, width));
      first += width;
    }
    return parts;
  }

  Exprs SplitShuffle(const ShuffleNode& node) {
    Exprs sources;
    for (const Expr& value : node.values) {
      for (const Expr& part : Split(value)) sources.push_back(part);
    }
    int first = 0;
    for (Expr& source : sources) {
      const bool repeats = source.type().is_vector() ? node.lanes.size() > 1
                                                     : std::ranges::count(node.lanes, first) > 1;
      first += source.type().lanes;
      if (repeats) source = Reusable(source, "lanes");
    }
    Exprs parts;
    auto lane = node.lanes.begin();
    for (const int width : WidthsOf(node.type)) {
      parts.push_back(GatherLanes(sources, {lane, lane + width}));
      lane += width;
    }
    return parts;
  }
};

}  // namespace

LoweredFunc LegalizeLanes(const LoweredFunc& func, const PassContext& context) {
  return LaneRewriter(func, context).Run();
}

}  // namespace codegen::legalize
