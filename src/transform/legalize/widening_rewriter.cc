#include "transform/legalize/widening_rewriter.h"

namespace codegen::legalize {

Expr WideningRewriter::NoteReduction(const Expr& reduced, const Expr& raw, DataType type) {
  reductions_[reduced.get()] = {reduced, raw, type.element()};
  return reduced;
}

Expr WideningRewriter::Unreduced(const Expr& value, DataType type) const {
  if (const auto* shuffle = value.As<ShuffleNode>()) {
    Exprs values;
    for (const Expr& part : shuffle->values) values.push_back(Unreduced(part, type));
    return MakeShuffle(std::move(values), shuffle->lanes, shuffle->location);
  }
  const auto found = reductions_.find(value.get());
  const bool matches = found != reductions_.end() && found->second.type == type.element();
  return matches ? found->second.raw : value;
}

Buffer WideningRewriter::DefineBuffer(const Buffer& buffer) {
  const bool is_storable =
      buffer->scope != Scope::kPrivate && target().storage_types.contains(buffer->type);
  if (!in_kernel() || !IsWidened(buffer->type) || is_storable) return buffer;
  BufferNode wide = *buffer;
  wide.type = HeldAs(buffer->type);
  Buffer result = MakeBuffer(std::move(wide));
  Replace(buffer, result);
  return result;
}

Expr WideningRewriter::VisitExpr_(const IntImmNode* node) {
  return IsWidened(node->type) ? MakeInt(HeldAs(node->type), node->value) : Expr(node);
}

Expr WideningRewriter::VisitExpr_(const FloatImmNode* node) {
  return IsWidened(node->type) ? MakeFloat(HeldAs(node->type), node->value) : Expr(node);
}

Expr WideningRewriter::VisitExpr_(const LoadNode* node) {
  return MakeCast(HeldAs(node->type), KernelRewriter::VisitExpr_(node));
}

Expr WideningRewriter::VisitExpr_(const CallNode* node) {
  Exprs args;
  for (const Expr& arg : node->args) args.push_back(MakeCast(arg.type(), VisitExpr(arg)));
  return MakeCast(HeldAs(node->type), MakeCall(node->callee, std::move(args), node->location));
}

Stmt WideningRewriter::VisitStmt_(const StoreNode* node) {
  const Buffer buffer = Replacement(node->buffer);
  if (!IsWidened(buffer->type)) return KernelRewriter::VisitStmt_(node);
  Exprs indices = VisitExprs(node->indices);
  const Expr value = MakeCast(buffer->type, Unreduced(VisitExpr(node->value), buffer->type));
  return MakeStore(buffer, std::move(indices), value, VisitOptional(node->mask), node->location);
}

}  // namespace codegen::legalize
