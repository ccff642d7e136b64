#include "codegen/glsl/accesses.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "codegen/ir/visitor.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

class AccessFinder : public IRVisitor {
 public:
  explicit AccessFinder(const Kernel& kernel) {
    for (int i = 0; i < std::ssize(kernel.params); ++i) {
      if (kernel.params[i].buffer) parameters_[kernel.params[i].buffer] = i;
    }
  }

  std::vector<ParameterAccess> accesses;

 protected:
  using IRVisitor::VisitExpr_;
  using IRVisitor::VisitStmt_;

  void VisitStmt_(const ViewNode* node) override {
    if (parameters_.contains(node->base)) parameters_[node->view] = parameters_.at(node->base);
  }
  void VisitExpr_(const LoadNode* node) override {
    IRVisitor::VisitExpr_(node);
    Add(node->buffer, node->indices, node->mask, /*writes=*/false);
  }
  void VisitStmt_(const StoreNode* node) override {
    IRVisitor::VisitStmt_(node);
    Add(node->buffer, node->indices, node->mask, /*writes=*/true);
  }
  void VisitStmt_(const AtomicNode* node) override {
    IRVisitor::VisitStmt_(node);
    Add(node->buffer, node->indices, {}, /*writes=*/true);
  }

 private:
  void Add(const Buffer& buffer, const std::vector<Expr>& indices, const Expr& mask, bool writes) {
    const auto found = parameters_.find(buffer);
    if (found == parameters_.end()) return;
    const auto* ramp = indices.empty() || mask ? nullptr : indices.back().As<RampNode>();
    const bool is_dense = ramp != nullptr && AsInt(ramp->stride) == 1;
    accesses.push_back(
        {found->second, buffer, is_dense ? ramp->type.lanes : 1, writes,
         std::ranges::all_of(indices, [](const Expr& i) { return AsInt(i).has_value(); })});
  }

  std::unordered_map<Buffer, int> parameters_;
};

}  // namespace

std::vector<ParameterAccess> FindParameterAccesses(const Kernel& kernel) {
  AccessFinder finder(kernel);
  finder.VisitStmt(kernel.body);
  return std::move(finder.accesses);
}

}  // namespace codegen
