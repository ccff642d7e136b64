#include "interp/machine/survey.h"

#include <algorithm>

namespace codegen::interp {

const BufferNode* Survey::BaseOf(const BufferNode* buffer) const {
  if (outer_ != nullptr) return outer_->BaseOf(buffer);
  const auto found = bases_.find(buffer);
  return found == bases_.end() ? buffer : found->second;
}

Survey::Usage Survey::UsageOf(const BufferNode* buffer) const {
  const auto found = usages_.find(BaseOf(buffer));
  return found == usages_.end() ? Usage{} : found->second;
}

void Survey::VisitExpr_(const LoadNode* node) {
  IRVisitor::VisitExpr_(node);
  ++usages_[BaseOf(node->buffer.get())].accesses;
}

void Survey::VisitStmt_(const AllocNode* node) {
  IRVisitor::VisitStmt_(node);
  allocation_depths_[node->buffer.get()] = parallel_depth_;
}

void Survey::VisitStmt_(const ViewNode* node) {
  IRVisitor::VisitStmt_(node);
  const BufferNode* base = BaseOf(node->base.get());
  bases_[node->view.get()] = base;
  Usage& usage = usages_[base];
  usage.has_view = true;
  usage.narrowest_view = std::min(usage.narrowest_view, node->view->type.element().bytes());
}

void Survey::VisitStmt_(const StoreNode* node) {
  IRVisitor::VisitStmt_(node);
  const BufferNode* base = BaseOf(node->buffer.get());
  Usage& usage = usages_[base];
  ++usage.accesses;
  usage.has_shared_write |= allocation_depths_[base] != parallel_depth_;
}

void Survey::VisitStmt_(const AtomicNode* node) {
  IRVisitor::VisitStmt_(node);
  Usage& usage = usages_[BaseOf(node->buffer.get())];
  ++usage.accesses;
  usage.has_atomic = true;
}

void Survey::VisitStmt_(const ForNode* node) {
  const int step = node->parallel ? 1 : 0;
  parallel_depth_ += step;
  IRVisitor::VisitStmt_(node);
  parallel_depth_ -= step;
}

void Survey::VisitStmt_(const ScanNode* node) {
  ++parallel_depth_;
  IRVisitor::VisitStmt_(node);
  --parallel_depth_;
}

}  // namespace codegen::interp
