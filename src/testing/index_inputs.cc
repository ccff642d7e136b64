#include "testing/index_inputs.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "codegen/ir/visitor.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

constexpr int64_t kLoopLimit = 12;
// For an extent that is not known before the function runs.
constexpr int64_t kUnknownExtent = 2;

// Whether the result is in a range of the function's own choosing, whatever the operands are.
bool ConfinesResult(const OpNode& node) {
  const auto has = [&](Op op) { return AsOp(node.args[0], op) || AsOp(node.args[1], op); };
  if (node.op == Op::kMin) return has(Op::kMax);
  if (node.op == Op::kMax) return has(Op::kMin);
  return node.op == Op::kMod || node.op == Op::kAnd || node.type.is_bool();
}

class InputTracer : private IRVisitor {
 public:
  InputTracer(const LoweredFunc& func, const interp::ScalarValues& sizes)
      : func_(func), sizes_(sizes) {}

  std::map<std::string, int64_t> Run() {
    for (const Param& param : func_.params) {
      if (param.access == Access::kOut || sizes_.contains(param.name())) continue;
      if (param.buffer) sources_[param.buffer.get()] = {param.name()};
      if (param.scalar) sources_[param.scalar.get()] = {param.name()};
    }
    // The second round follows values from one iteration of a loop into the next.
    VisitStmt(func_.body);
    VisitStmt(func_.body);
    return std::move(limits_);
  }

 private:
  using Sources = std::set<std::string>;
  using IRVisitor::VisitExpr_;
  using IRVisitor::VisitStmt_;

  void Trace(const Expr& expr, Sources& into) {
    const auto* load = expr.As<LoadNode>();
    if (load != nullptr || expr.As<VarNode>() != nullptr) {
      const Sources& found = load != nullptr ? sources_[load->buffer.get()] : sources_[expr.get()];
      return into.insert(found.begin(), found.end());
    }
    if (const auto* op = expr.As<OpNode>(); op != nullptr && ConfinesResult(*op)) return;
    for (const Expr& operand : Operands(expr)) Trace(operand, into);
  }

  void Flow(const Expr& from, const void* to) {
    Sources sources;
    Trace(from, sources);
    sources_[to].merge(sources);
  }

  template <typename GetLimit>
  void Limit(const Expr& expr, GetLimit get_limit) {
    Sources sources;
    Trace(expr, sources);
    if (sources.empty()) return;
    const int64_t limit = get_limit();
    for (const std::string& name : sources) {
      int64_t& least = limits_.try_emplace(name, limit).first->second;
      least = std::min(least, limit);
    }
  }

  int64_t ValueOf(const Expr& extent) const {
    const auto is_size = [&](const Var& var) { return sizes_.contains(var->name); };
    if (!extent.is_pure() || !std::ranges::all_of(FindFreeUses(extent).vars, is_size)) {
      return kUnknownExtent;
    }
    return interp::Evaluate(func_, sizes_, {extent})[0];
  }

  void LimitIndices(const Buffer& buffer, const std::vector<Expr>& indices) {
    for (size_t i = 0; i < indices.size(); ++i) {
      Limit(indices[i], [&] { return ValueOf(buffer->shape[i]); });
    }
  }

  void VisitAxis(const Axis& axis) override {
    IRVisitor::VisitAxis(axis);
    for (const Expr& bound : {axis.begin, axis.end}) {
      Limit(bound, [] { return kLoopLimit; });
      Flow(bound, axis.var.get());
    }
  }
  void VisitExpr_(const LoadNode* node) override {
    IRVisitor::VisitExpr_(node);
    LimitIndices(node->buffer, node->indices);
  }
  void VisitStmt_(const LetNode* node) override {
    IRVisitor::VisitStmt_(node);
    Flow(node->value, node->var.get());
  }
  void VisitStmt_(const AllocNode* node) override {
    IRVisitor::VisitStmt_(node);
    if (node->init) Flow(node->init, node->buffer.get());
  }
  void VisitStmt_(const ViewNode* node) override {
    sources_[node->view.get()] = Sources(sources_[node->base.get()]);
  }
  void VisitStmt_(const StoreNode* node) override {
    IRVisitor::VisitStmt_(node);
    LimitIndices(node->buffer, node->indices);
    Flow(node->value, node->buffer.get());
  }
  void VisitStmt_(const AtomicNode* node) override {
    IRVisitor::VisitStmt_(node);
    LimitIndices(node->buffer, node->indices);
  }
  void VisitStmt_(const WhileNode* node) override {
    IRVisitor::VisitStmt_(node);
    for (const Expr& term : Conjuncts(node->condition)) {
      for (const Expr& operand : Operands(term)) {
        if (operand.type().is_integer()) Limit(operand, [] { return kLoopLimit; });
      }
    }
  }

  const LoweredFunc& func_;
  const interp::ScalarValues& sizes_;
  // By variable or buffer.
  std::unordered_map<const void*, Sources> sources_;
  std::map<std::string, int64_t> limits_;
};

}  // namespace

std::map<std::string, int64_t> FindIndexInputs(const LoweredFunc& func,
                                               const interp::ScalarValues& sizes) {
  return InputTracer(func, sizes).Run();
}

}  // namespace codegen
