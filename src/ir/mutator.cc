#include <algorithm>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"

namespace codegen {
namespace {

template <typename Ref>
bool Same(const std::vector<Ref>& a, const std::vector<Ref>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const Ref& x, const Ref& y) { return x.SameAs(y); });
}

bool SameAxis(const Axis& a, const Axis& b) {
  return a.var.SameAs(b.var) && a.begin.SameAs(b.begin) && a.end.SameAs(b.end) &&
         a.binding == b.binding;
}

bool SameFold(const Fold& a, const Fold& b) {
  return Same(a.combiner.identity, b.combiner.identity) &&
         std::equal(a.axes.begin(), a.axes.end(), b.axes.begin(), b.axes.end(), SameAxis) &&
         a.body.SameAs(b.body) && Same(a.values, b.values) && Same(a.results, b.results);
}

}  // namespace

void IRMutator::Replace(const Var& from, Expr to) { vars_[from.get()] = {from, std::move(to)}; }

void IRMutator::Replace(const Buffer& from, Buffer to) { buffers_[from] = std::move(to); }

Buffer IRMutator::Replacement(const Buffer& buffer) const {
  const auto found = buffers_.find(buffer);
  return found == buffers_.end() ? buffer : found->second;
}

Var IRMutator::DefineVar(const Var& var, DataType type) {
  if (type == var.type()) {
    vars_.erase(var.get());
    return var;
  }
  Var retyped = MakeVar(var->name, type, var->location);
  Replace(var, retyped);
  return retyped;
}

Buffer IRMutator::DefineBuffer(const Buffer& buffer) {
  BufferNode result = *buffer;
  result.shape = VisitExprs(buffer->shape);
  result.strides = VisitExprs(buffer->strides);
  bool same = Same(result.shape, buffer->shape) && Same(result.strides, buffer->strides);
  if (const auto& old = buffer->layout) {
    Layout layout;
    for (const Var& index : old->indices) layout.indices.push_back(DefineVar(index, kIndex));
    layout.physical_indices = VisitExprs(old->physical_indices);
    layout.physical_shape = VisitExprs(old->physical_shape);
    same = same && Same(layout.indices, old->indices) &&
           Same(layout.physical_indices, old->physical_indices) &&
           Same(layout.physical_shape, old->physical_shape);
    result.layout = std::move(layout);
  }
  if (same) {
    buffers_.erase(buffer);
    return buffer;
  }
  Buffer changed = MakeBuffer(std::move(result));
  Replace(buffer, changed);
  return changed;
}

Axis IRMutator::VisitAxis(const Axis& axis) {
  Expr begin = VisitExpr(axis.begin);
  Expr end = VisitExpr(axis.end);
  return {DefineVar(axis.var, kIndex), std::move(begin), std::move(end), axis.binding};
}

std::vector<Expr> IRMutator::VisitExprs(const std::vector<Expr>& exprs) {
  std::vector<Expr> result;
  result.reserve(exprs.size());
  for (const Expr& expr : exprs) result.push_back(VisitExpr(expr));
  return result;
}

Fold IRMutator::VisitFold(const Fold& fold) {
  Fold result;
  result.combiner = fold.combiner;
  result.combiner.identity = VisitExprs(fold.combiner.identity);
  for (const Axis& axis : fold.axes) result.axes.push_back(VisitAxis(axis));
  result.body = VisitStmt(fold.body);
  result.values = VisitExprs(fold.values);
  for (size_t i = 0; i < fold.results.size(); ++i) {
    result.results.push_back(DefineVar(fold.results[i], result.values[i].type()));
  }
  return result;
}

Expr IRMutator::VisitExpr_(const IntImmNode* node) { return Expr(node); }
Expr IRMutator::VisitExpr_(const FloatImmNode* node) { return Expr(node); }

Expr IRMutator::VisitExpr_(const VarNode* node) {
  const auto found = vars_.find(node);
  return found == vars_.end() ? Expr(node) : found->second.second;
}

Expr IRMutator::VisitExpr_(const OpNode* node) {
  std::vector<Expr> args = VisitExprs(node->args);
  if (Same(args, node->args)) return Expr(node);
  return MakeOp(node->op, std::move(args), node->exact, node->location);
}

Expr IRMutator::VisitExpr_(const CastNode* node) {
  const Expr value = VisitExpr(node->value);
  return value.SameAs(node->value) ? Expr(node) : MakeCast(node->type, value, node->location);
}

Expr IRMutator::VisitExpr_(const BitcastNode* node) {
  const Expr value = VisitExpr(node->value);
  return value.SameAs(node->value) ? Expr(node) : MakeBitcast(node->type, value, node->location);
}

Expr IRMutator::VisitExpr_(const IfExprNode* node) {
  const Expr condition = VisitExpr(node->condition);
  const Expr a = VisitExpr(node->then_value);
  const Expr b = VisitExpr(node->else_value);
  if (condition.SameAs(node->condition) && a.SameAs(node->then_value) &&
      b.SameAs(node->else_value)) {
    return Expr(node);
  }
  return MakeIfExpr(condition, a, b, node->location);
}

Expr IRMutator::VisitExpr_(const LoadNode* node) {
  std::vector<Expr> indices = VisitExprs(node->indices);
  const Expr mask = VisitOptional(node->mask);
  const Buffer buffer = Replacement(node->buffer);
  if (buffer == node->buffer && Same(indices, node->indices) && mask.SameAs(node->mask)) {
    return Expr(node);
  }
  return MakeLoad(buffer, std::move(indices), mask, node->location);
}

Expr IRMutator::VisitExpr_(const RampNode* node) {
  const Expr base = VisitExpr(node->base);
  const Expr stride = VisitExpr(node->stride);
  if (base.SameAs(node->base) && stride.SameAs(node->stride)) return Expr(node);
  return MakeRamp(base, stride, node->type.lanes, node->location);
}

Expr IRMutator::VisitExpr_(const BroadcastNode* node) {
  const Expr value = VisitExpr(node->value);
  if (value.SameAs(node->value)) return Expr(node);
  return MakeBroadcast(value, node->type.lanes, node->location);
}

Expr IRMutator::VisitExpr_(const ShuffleNode* node) {
  std::vector<Expr> values = VisitExprs(node->values);
  if (Same(values, node->values)) return Expr(node);
  return MakeShuffle(std::move(values), node->lanes, node->location);
}

Expr IRMutator::VisitExpr_(const CallNode* node) {
  std::vector<Expr> args = VisitExprs(node->args);
  if (Same(args, node->args)) return Expr(node);
  return MakeCall(node->callee, std::move(args), node->location);
}

Expr IRMutator::VisitExpr_(const BlockExprNode* node) {
  const Stmt body = VisitStmt(node->body);
  const Expr value = VisitExpr(node->value);
  if (body.SameAs(node->body) && value.SameAs(node->value)) return Expr(node);
  return MakeBlockExpr(body, value, node->location);
}

Stmt IRMutator::VisitStmt_(const BlockNode* node) {
  std::vector<Stmt> stmts;
  stmts.reserve(node->stmts.size());
  for (const Stmt& stmt : node->stmts) stmts.push_back(VisitStmt(stmt));
  return Same(stmts, node->stmts) ? Stmt(node) : MakeBlock(std::move(stmts));
}

Stmt IRMutator::VisitStmt_(const LetNode* node) {
  const Expr value = VisitExpr(node->value);
  const Var var = DefineVar(node->var, value.type());
  if (var.SameAs(node->var) && value.SameAs(node->value)) return Stmt(node);
  return MakeLet(var, value, node->location);
}

Stmt IRMutator::VisitStmt_(const AllocNode* node) {
  const Expr init = VisitOptional(node->init);
  const Buffer buffer = DefineBuffer(node->buffer);
  if (buffer == node->buffer && init.SameAs(node->init)) return Stmt(node);
  return MakeAlloc(buffer, init, node->location);
}

Stmt IRMutator::VisitStmt_(const ViewNode* node) {
  const Buffer base = Replacement(node->base);
  const Buffer view = DefineBuffer(node->view);
  if (view == node->view && base == node->base) return Stmt(node);
  return MakeView(view, base, node->location);
}

Stmt IRMutator::VisitStmt_(const StoreNode* node) {
  std::vector<Expr> indices = VisitExprs(node->indices);
  const Expr value = VisitExpr(node->value);
  const Expr mask = VisitOptional(node->mask);
  const Buffer buffer = Replacement(node->buffer);
  if (buffer == node->buffer && Same(indices, node->indices) && value.SameAs(node->value) &&
      mask.SameAs(node->mask)) {
    return Stmt(node);
  }
  return MakeStore(buffer, std::move(indices), value, mask, node->location);
}

Stmt IRMutator::VisitStmt_(const AtomicNode* node) {
  std::vector<Expr> indices = VisitExprs(node->indices);
  const Expr expected = VisitOptional(node->expected);
  const Expr value = VisitExpr(node->value);
  const Buffer buffer = Replacement(node->buffer);
  if (!node->previous) {
    return MakeAtomic(node->op, buffer, std::move(indices), value, node->location);
  }
  return MakeCompareExchange(DefineVar(node->previous, value.type()), buffer, std::move(indices),
                             expected, value, node->location);
}

Stmt IRMutator::VisitStmt_(const IfNode* node) {
  const Expr condition = VisitExpr(node->condition);
  const Stmt a = VisitStmt(node->then_body);
  const Stmt b = VisitStmt(node->else_body);
  if (condition.SameAs(node->condition) && a.SameAs(node->then_body) && b.SameAs(node->else_body)) {
    return Stmt(node);
  }
  return MakeIf(condition, a, b, node->location);
}

Stmt IRMutator::VisitStmt_(const ForNode* node) {
  Axis axis = VisitAxis(node->axis);
  const Stmt body = VisitStmt(node->body);
  if (SameAxis(axis, node->axis) && body.SameAs(node->body)) return Stmt(node);
  return MakeFor(std::move(axis), node->parallel, body, node->location);
}

Stmt IRMutator::VisitStmt_(const WhileNode* node) {
  const Expr condition = VisitExpr(node->condition);
  const Stmt body = VisitStmt(node->body);
  if (condition.SameAs(node->condition) && body.SameAs(node->body)) return Stmt(node);
  return MakeWhile(condition, body, node->location);
}

Stmt IRMutator::VisitStmt_(const ReduceNode* node) {
  Fold fold = VisitFold(node->fold);
  return SameFold(fold, node->fold) ? Stmt(node) : MakeReduce(std::move(fold), node->location);
}

Stmt IRMutator::VisitStmt_(const ScanNode* node) {
  Fold fold = VisitFold(node->fold);
  const Stmt consumer = VisitStmt(node->consumer);
  if (SameFold(fold, node->fold) && consumer.SameAs(node->consumer)) return Stmt(node);
  return MakeScan(std::move(fold), consumer, node->location);
}

Stmt IRMutator::VisitStmt_(const BarrierNode* node) { return Stmt(node); }
Stmt IRMutator::VisitStmt_(const FaultNode* node) { return Stmt(node); }

Stmt IRMutator::VisitStmt_(const KernelNode* node) {
  const Stmt body = VisitStmt(node->body);
  if (body.SameAs(node->body)) return Stmt(node);
  return MakeKernel(node->name, node->kernel_kind, body, node->location);
}

}  // namespace codegen
