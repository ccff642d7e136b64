#include "transform/legalize/splitting_rewriter.h"

#include <algorithm>
#include <span>

#include "ir/analysis.h"

namespace codegen::legalize {

Exprs SplittingRewriter::Split(const Expr& expr) {
  if (!IsSplit(expr.type())) return {VisitExpr(expr)};
  if (const auto* var = expr.As<VarNode>()) return var_parts_.at(var);
  if (const auto* node = expr.As<IfExprNode>()) {
    return Branch(
        VisitExpr(node->condition), [&] { return Split(node->then_value); },
        [&] { return Split(node->else_value); });
  }
  if (const auto* load = expr.As<LoadNode>()) {
    const auto found = buffer_parts_.find(load->buffer);
    if (found != buffer_parts_.end()) return LoadParts(*load, found->second);
  }
  return SplitOperation(expr);
}

Exprs SplittingRewriter::AllReusable(Exprs parts, const std::string& name) {
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = Reusable(parts[i], parts.size() == 1 ? name : PartName(name, i));
  }
  return parts;
}

Exprs SplittingRewriter::LoadParts(const LoadNode& node, const std::vector<Buffer>& buffers) {
  const Exprs indices = AllReusable(VisitExprs(node.indices), "at");
  const Expr mask = node.mask ? Reusable(VisitExpr(node.mask), "active") : Expr();
  Exprs parts;
  for (const Buffer& part : buffers) parts.push_back(MakeLoad(part, indices, mask, node.location));
  return parts;
}

Stmt SplittingRewriter::VisitStmt_(const LetNode* node) {
  if (!in_kernel() || !IsSplit(node->var.type())) return KernelRewriter::VisitStmt_(node);
  Exprs parts = Split(node->value);
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = Name(parts[i], PartName(node->var->name, i));
  var_parts_[node->var.get()] = std::move(parts);
  return {};
}

Stmt SplittingRewriter::VisitStmt_(const AllocNode* node) {
  const std::vector<DataType> types = PartTypes(node->buffer->type);
  if (!in_kernel() || types.size() == 1) return KernelRewriter::VisitStmt_(node);
  const Exprs inits = node->init ? Split(node->init) : Exprs(types.size());
  std::vector<Buffer> buffers;
  for (size_t i = 0; i < types.size(); ++i) {
    BufferNode part = *node->buffer;
    part.name = PartName(part.name, i);
    part.type = types[i];
    buffers.push_back(MakeBuffer(std::move(part)));
    Emit(MakeAlloc(buffers.back(), inits[i], node->location));
  }
  buffer_parts_[node->buffer] = std::move(buffers);
  return {};
}

Stmt SplittingRewriter::VisitStmt_(const StoreNode* node) {
  const auto found = buffer_parts_.find(node->buffer);
  if (found == buffer_parts_.end()) return KernelRewriter::VisitStmt_(node);
  const std::vector<Buffer>& buffers = found->second;
  // An operand is evaluated first if it reads a part that is overwritten before its turn.
  const auto settle = [&](const Expr& operand, size_t stores_before) {
    if (!operand->has_load) return operand;
    const FreeUses uses = FindFreeUses(operand);
    const bool is_stale = std::ranges::any_of(std::span(buffers).first(stores_before),
                                              [&](const Buffer& part) { return uses.Reads(part); });
    return is_stale ? Name(operand, "next") : operand;
  };
  Exprs indices = AllReusable(VisitExprs(node->indices), "at");
  for (Expr& index : indices) index = settle(index, buffers.size());
  const Expr mask = node->mask ? Name(VisitExpr(node->mask), "active") : Expr();
  Exprs values = Split(node->value);
  for (size_t i = 0; i < values.size(); ++i) values[i] = settle(values[i], i);
  for (size_t i = 0; i < values.size(); ++i) {
    Emit(MakeStore(buffers[i], indices, values[i], mask, node->location));
  }
  return {};
}

Stmt SplittingRewriter::VisitStmt_(const ReduceNode* node) {
  for (const Expr& value : node->fold.values) {
    if (IsSplit(value.type())) throw InternalError("a sub-group reduce of a type that is split");
  }
  return KernelRewriter::VisitStmt_(node);
}

}  // namespace codegen::legalize
