#include "transform/fragments/vector_stores.h"

#include <utility>
#include <vector>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"
#include "ir/analysis.h"
#include "ir/substitute.h"

namespace codegen {
namespace {

Expr ScalarAt(const Expr& value, int lane) {
  if (!value || !value.type().is_vector()) return value;
  if (const auto* broadcast = value.As<BroadcastNode>()) return broadcast->value;
  const auto* ramp = value.As<RampNode>();
  if (ramp == nullptr || !value.type().is_index()) return MakeExtract(value, lane);
  const auto base = AsInt(ramp->base);
  return base && AsInt(ramp->stride) == 1 ? MakeIndex(*base + lane)
                                          : ramp->base + ramp->stride * lane;
}

std::vector<Expr> ScalarsAt(std::vector<Expr> values, int lane) {
  for (Expr& value : values) value = ScalarAt(value, lane);
  return values;
}

class VectorStoreSplitter : public IRMutator {
 public:
  explicit VectorStoreSplitter(const Stmt& body) : uses_(FindFreeUses(body)) {}

 protected:
  using IRMutator::VisitExpr_;
  using IRMutator::VisitStmt_;

  Expr VisitExpr_(const LoadNode* node) override {
    if (!IsSplit(node->buffer, node->type)) return IRMutator::VisitExpr_(node);
    const std::vector<Expr> indices = VisitExprs(node->indices);
    const Expr mask = VisitOptional(node->mask);
    std::vector<Expr> lanes;
    lanes.reserve(node->type.lanes);
    for (int lane = 0; lane < node->type.lanes; ++lane) {
      lanes.push_back(
          MakeLoad(node->buffer, ScalarsAt(indices, lane), ScalarAt(mask, lane), node->location));
    }
    return MakeConcat(std::move(lanes));
  }

  Stmt VisitStmt_(const StoreNode* node) override {
    if (!IsSplit(node->buffer, node->value.type())) return IRMutator::VisitStmt_(node);
    // No lane may see what an earlier one stores.
    std::vector<Stmt> stmts;
    const auto settle = [&](const Expr& operand) {
      const Expr visited = VisitOptional(operand);
      return !visited || visited.is_pure() ? visited : NameValue(visited, "lanes", stmts);
    };
    std::vector<Expr> indices = node->indices;
    for (Expr& index : indices) index = settle(index);
    const Expr value = settle(node->value);
    const Expr mask = settle(node->mask);
    for (int lane = 0; lane < value.type().lanes; ++lane) {
      stmts.push_back(MakeStore(node->buffer, ScalarsAt(indices, lane), ScalarAt(value, lane),
                                ScalarAt(mask, lane), node->location));
    }
    return MakeBlock(std::move(stmts));
  }

 private:
  bool IsSplit(const Buffer& buffer, DataType access) const {
    return access.lanes != buffer->type.lanes && uses_.Writes(buffer);
  }

  FreeUses uses_;
};

}  // namespace

Stmt SplitVectorStores(const Stmt& body) { return VectorStoreSplitter(body).VisitStmt(body); }

}  // namespace codegen
