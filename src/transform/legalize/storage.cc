#include "transform/legalize/legalize.h"
#include "transform/legalize/packing.h"

namespace codegen::legalize {
namespace {

// Sends every access through its buffer's carrier.
class StorageRewriter : public KernelRewriter {
 public:
  using KernelRewriter::KernelRewriter;

 protected:
  using KernelRewriter::VisitExpr_;
  using KernelRewriter::VisitStmt_;

  Stmt VisitStmt_(const KernelNode* node) override {
    plan_ = PlanCarriers(*node, target(), context().index_bits);
    std::vector<Stmt> body = plan_.views;
    const Stmt rewritten = KernelRewriter::VisitStmt_(node);
    body.push_back(rewritten.As<KernelNode>()->body);
    return MakeKernel(node->name, node->kernel_kind, MakeBlock(std::move(body)), node->location);
  }

  Stmt VisitStmt_(const ViewNode* node) override { return in_kernel() ? Stmt() : Stmt(node); }

  Stmt VisitStmt_(const AllocNode* node) override {
    if (!in_kernel() || plan_.carriers.at(node->buffer).buffer == node->buffer) {
      return KernelRewriter::VisitStmt_(node);
    }
    Emit(MakeAlloc(plan_.carriers.at(node->buffer).buffer, {}, node->location));
    if (node->init) {
      StorePacked(*this, PlaceOf(node->buffer, {}, {}, node->location), VisitExpr(node->init));
    }
    return {};
  }

  Expr VisitExpr_(const LoadNode* node) override {
    return LoadPacked(*this, PlaceOf(node->buffer, node->indices, node->mask, node->location));
  }

  Stmt VisitStmt_(const StoreNode* node) override {
    const Place place = PlaceOf(node->buffer, node->indices, node->mask, node->location);
    StorePacked(*this, place, VisitExpr(node->value));
    return {};
  }

  Stmt VisitStmt_(const AtomicNode* node) override {
    const Place place = PlaceOf(node->buffer, node->indices, {}, node->location);
    const Expr expected = VisitOptional(node->expected);
    const Expr previous = EmitAtomic(*this, place, node->op, VisitExpr(node->value), expected);
    if (node->previous) Replace(node->previous, Name(previous, node->previous->name));
    return {};
  }

 private:
  Place PlaceOf(const Buffer& buffer, const Exprs& indices, const Expr& mask,
                const SourceLocation& at) {
    Place place{plan_.carriers.at(buffer), buffer->type.element(), VisitExprs(indices),
                VisitOptional(mask), at};
    if (place.carrier.buffer == buffer) return place;
    // Any other carrier is an array of scalars.
    if (indices.empty()) place.indices = {MakeIndex(0)};
    if (const int lanes = buffer->type.lanes; lanes > 1) {
      place.indices = {MakeRamp(place.indices[0] * lanes, MakeIndex(1), lanes)};
    }
    return place;
  }

  CarrierPlan plan_;
};

}  // namespace

LoweredFunc LegalizeStorage(const LoweredFunc& func, const PassContext& context) {
  return StorageRewriter(func, context).Run();
}

}  // namespace codegen::legalize
