#include "transform/legalize/values.h"

#include "ir/analysis.h"

namespace codegen::legalize {

std::optional<double> AsFloat(const Expr& expr) {
  if (const auto* constant = expr.As<FloatImmNode>()) return constant->value;
  if (const auto* broadcast = expr.As<BroadcastNode>()) return AsFloat(broadcast->value);
  return std::nullopt;
}

Expr ToBits(const Expr& value) {
  if (value.type().is_bool()) return MakeCast(kU8, value);
  return MakeBitcast(UnsignedOf(value.type()), value);
}

Expr FromBits(DataType type, const Expr& bits) {
  return type.is_bool() ? MakeCast(kBool, bits) : MakeBitcast(type, bits);
}

Expr OneIf(const Expr& condition, DataType type) {
  return Select(condition, MakeConstant(type.element(), 1), MakeConstant(type.element(), 0));
}

Expr LaneNumbers(DataType type) {
  return MakeRamp(MakeInt(type.element(), 0), MakeInt(type.element(), 1), type.lanes);
}

Expr PickLanes(const Expr& value, int lanes, const std::function<int(int)>& source) {
  if (!value.type().is_vector()) return MakeBroadcast(value, lanes);
  std::vector<int> picked(lanes);
  for (int lane = 0; lane < lanes; ++lane) picked[lane] = source(lane);
  return MakeShuffle({value}, std::move(picked));
}

Expr AddConstant(const Expr& base, int64_t offset) {
  if (offset == 0) return base;
  int64_t sum = 0;
  if (const auto value = AsInt(base); value && !__builtin_add_overflow(*value, offset, &sum)) {
    return ConstantLike(base, sum);
  }
  return base + offset;
}

Expr DenseBase(const Expr& index) {
  const auto* ramp = index.As<RampNode>();
  return ramp != nullptr && AsInt(ramp->stride) == 1 ? ramp->base : Expr();
}

bool UsesType(const LoweredFunc& func, const std::function<bool(DataType)>& wanted) {
  bool found = false;
  ForEachExpr(func.body, [&](const Expr& expr) { found = found || wanted(expr.type()); });
  if (found) return true;
  ForEachStmt(func.body, [&](const Stmt& stmt) {
    if (const auto* alloc = stmt.As<AllocNode>()) found = found || wanted(alloc->buffer->type);
  });
  return found;
}

}  // namespace codegen::legalize
