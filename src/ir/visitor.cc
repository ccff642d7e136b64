#include "codegen/ir/visitor.h"

namespace codegen {

void IRVisitor::DefineBuffer(const Buffer& buffer) {
  for (const Expr& extent : buffer->shape) VisitExpr(extent);
  for (const Expr& stride : buffer->strides) VisitExpr(stride);
  if (const auto& layout = buffer->layout) {
    for (const Var& index : layout->indices) DefineVar(index);
    for (const Expr& index : layout->physical_indices) VisitExpr(index);
    for (const Expr& extent : layout->physical_shape) VisitExpr(extent);
  }
}

void IRVisitor::VisitAxis(const Axis& axis) {
  VisitExpr(axis.begin);
  VisitExpr(axis.end);
  DefineVar(axis.var);
}

void IRVisitor::VisitFold(const Fold& fold) {
  for (const Expr& identity : fold.combiner.identity) VisitExpr(identity);
  for (const Axis& axis : fold.axes) VisitAxis(axis);
  VisitStmt(fold.body);
  for (const Expr& value : fold.values) VisitExpr(value);
  for (const Var& result : fold.results) DefineVar(result);
}

void IRVisitor::VisitExpr_(const IntImmNode* /*node*/) {}
void IRVisitor::VisitExpr_(const FloatImmNode* /*node*/) {}
void IRVisitor::VisitExpr_(const VarNode* /*node*/) {}
void IRVisitor::VisitExpr_(const CastNode* node) { VisitExpr(node->value); }
void IRVisitor::VisitExpr_(const BitcastNode* node) { VisitExpr(node->value); }
void IRVisitor::VisitExpr_(const BroadcastNode* node) { VisitExpr(node->value); }

void IRVisitor::VisitExpr_(const OpNode* node) {
  for (const Expr& arg : node->args) VisitExpr(arg);
}

void IRVisitor::VisitExpr_(const IfExprNode* node) {
  VisitExpr(node->condition);
  VisitExpr(node->then_value);
  VisitExpr(node->else_value);
}

void IRVisitor::VisitExpr_(const LoadNode* node) {
  for (const Expr& index : node->indices) VisitExpr(index);
  if (node->mask) VisitExpr(node->mask);
}

void IRVisitor::VisitExpr_(const RampNode* node) {
  VisitExpr(node->base);
  VisitExpr(node->stride);
}

void IRVisitor::VisitExpr_(const ShuffleNode* node) {
  for (const Expr& value : node->values) VisitExpr(value);
}

void IRVisitor::VisitExpr_(const CallNode* node) {
  for (const Expr& arg : node->args) VisitExpr(arg);
}

void IRVisitor::VisitExpr_(const BlockExprNode* node) {
  VisitStmt(node->body);
  VisitExpr(node->value);
}

void IRVisitor::VisitStmt_(const BlockNode* node) {
  for (const Stmt& stmt : node->stmts) VisitStmt(stmt);
}

void IRVisitor::VisitStmt_(const LetNode* node) {
  VisitExpr(node->value);
  DefineVar(node->var);
}

void IRVisitor::VisitStmt_(const AllocNode* node) {
  if (node->init) VisitExpr(node->init);
  DefineBuffer(node->buffer);
}

void IRVisitor::VisitStmt_(const ViewNode* node) { DefineBuffer(node->view); }

void IRVisitor::VisitStmt_(const StoreNode* node) {
  for (const Expr& index : node->indices) VisitExpr(index);
  VisitExpr(node->value);
  if (node->mask) VisitExpr(node->mask);
}

void IRVisitor::VisitStmt_(const AtomicNode* node) {
  for (const Expr& index : node->indices) VisitExpr(index);
  if (node->expected) VisitExpr(node->expected);
  VisitExpr(node->value);
  if (node->previous) DefineVar(node->previous);
}

void IRVisitor::VisitStmt_(const IfNode* node) {
  VisitExpr(node->condition);
  VisitStmt(node->then_body);
  VisitStmt(node->else_body);
}

void IRVisitor::VisitStmt_(const ForNode* node) {
  VisitAxis(node->axis);
  VisitStmt(node->body);
}

void IRVisitor::VisitStmt_(const WhileNode* node) {
  VisitExpr(node->condition);
  VisitStmt(node->body);
}

void IRVisitor::VisitStmt_(const ReduceNode* node) { VisitFold(node->fold); }

void IRVisitor::VisitStmt_(const ScanNode* node) {
  VisitFold(node->fold);
  VisitStmt(node->consumer);
}

void IRVisitor::VisitStmt_(const BarrierNode* /*node*/) {}
void IRVisitor::VisitStmt_(const FaultNode* /*node*/) {}
void IRVisitor::VisitStmt_(const KernelNode* node) { VisitStmt(node->body); }

}  // namespace codegen
