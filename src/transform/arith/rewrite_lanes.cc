// Rules for ramps, broadcasts and shuffles.

#include <algorithm>

#include "codegen/ir/make.h"
#include "transform/arith/rewriter.h"

namespace codegen::arith {
namespace {

struct Lane {
  Expr source;
  int index = 0;
};

// Follows a lane through shuffles and broadcasts.
Lane Trace(const Expr& value, int index) {
  if (const auto* broadcast = value.As<BroadcastNode>()) return Trace(broadcast->value, 0);
  const auto* shuffle = value.As<ShuffleNode>();
  if (shuffle == nullptr) return {value, index};
  int position = shuffle->lanes[index];
  for (const Expr& part : shuffle->values) {
    if (position < part.type().lanes) return Trace(part, position);
    position -= part.type().lanes;
  }
  return {value, index};
}

// One lane of arithmetic on ramps and broadcasts. Null for anything else.
Expr Scalarize(const Expr& value, int index) {
  if (!value.type().is_vector()) return value;
  if (const auto* broadcast = value.As<BroadcastNode>()) return broadcast->value;
  if (const auto* ramp = value.As<RampNode>()) return ramp->base + ramp->stride * index;
  if (value->kind != ExprKind::kOp && value->kind != ExprKind::kCast) return {};
  std::vector<Expr> operands = Operands(value);
  for (Expr& operand : operands) {
    operand = Scalarize(operand, index);
    if (!operand) return {};
  }
  const auto* node = value.As<OpNode>();
  return node != nullptr ? MakeOp(node->op, std::move(operands), node->exact, node->location)
                         : MakeCast(value.type(), operands[0]);
}

// The base and the stride of a ramp or a broadcast.
std::optional<std::pair<Expr, Expr>> AsLinear(const Expr& value) {
  if (const auto* ramp = value.As<RampNode>()) return std::pair(ramp->base, ramp->stride);
  const auto* broadcast = value.As<BroadcastNode>();
  if (broadcast == nullptr) return std::nullopt;
  return std::pair(broadcast->value, MakeInt(value.type().element(), 0));
}

}  // namespace

Expr Rewriter::RewriteVectorOp(const OpNode* node) {
  std::vector<Expr> scalars;
  for (const Expr& arg : node->args) {
    if (const auto* broadcast = arg.As<BroadcastNode>()) scalars.push_back(broadcast->value);
  }
  if (scalars.size() == node->args.size()) {
    return MakeBroadcast(RewriteOp(MakeOp(node->op, scalars, node->exact, node->location)),
                         node->type.lanes);
  }
  if (!node->type.is_integer() || node->op > Op::kMul) return {};
  const auto a = AsLinear(node->args[0]);
  const auto b = AsLinear(node->args[1]);
  if (!a || !b) return {};
  const auto apply = [&](const Expr& x, const Expr& y) {
    return RewriteOp(MakeOp(node->op, {x, y}));
  };
  if (node->op != Op::kMul) {
    return MakeRamp(apply(a->first, b->first), apply(a->second, b->second), node->type.lanes);
  }
  if (AsInt(b->second) != 0 || b->first->size > 1 || !b->first.is_pure()) return {};
  return MakeRamp(apply(a->first, b->first), apply(a->second, b->first), node->type.lanes);
}

Expr Rewriter::RewriteShuffle(const ShuffleNode* node) {
  constexpr int64_t kMaxScalarizedSize = 32;
  const int count = node->type.lanes;
  const Expr whole(node);
  const Lane first = Trace(whole, 0);
  const int step = count > 1 ? Trace(whole, 1).index - first.index : 0;
  for (int i = 1; i < count; ++i) {
    const Lane lane = Trace(whole, i);
    if (lane.index != first.index + i * step || !Equal(lane.source, first.source)) return {};
  }
  // Every lane comes from one value, at even steps.
  const Expr& source = first.source;
  if (!source.type().is_vector()) return MakeBroadcast(source, count);
  if (step == 1 && source.type().lanes == count) return source;
  if (source.is_pure() && source->size <= kMaxScalarizedSize) {
    const auto* ramp = source.As<RampNode>();
    const Expr start = Scalarize(source, first.index);
    if (start && step == 0) return VisitExpr(MakeBroadcast(start, count));
    if (ramp != nullptr) return VisitExpr(MakeRamp(start, ramp->stride * step, count));
  }
  const bool is_direct = node->values.size() == 1 && node->values[0].SameAs(source);
  return count == 1 && !is_direct ? MakeExtract(source, first.index) : Expr();
}

}  // namespace codegen::arith
