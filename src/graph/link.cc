#include "graph/link.h"

#include <set>
#include <unordered_map>

#include "codegen/ir/make.h"
#include "codegen/plan/host_exprs.h"
#include "codegen/plan/signature.h"

namespace codegen::graph {
namespace {

// The model as a function. An output may have the name of an input, but a parameter may not.
LoweredFunc SignatureOf(const Interface& interface, const Dataflow& flow) {
  LoweredFunc func;
  func.name = "main";
  func.symbols = interface.symbols;
  func.body = MakeBlock();
  std::set<std::string> names;
  const auto declare = [&](std::string name, const Buffer& value, Access access) {
    while (!names.insert(name).second) name += '_';
    func.params.push_back({MakeBuffer({std::move(name), value->type, value->shape}), {}, access});
  };
  for (const auto& [name, value] : interface.inputs) declare(name, value, Access::kIn);
  for (const auto& [name, value] : flow.outputs) declare(name, value, Access::kOut);
  return func;
}

class Linker {
 public:
  Linker(const Interface& interface, const LoweredFunc& signature, LinkedModel& model)
      : model_(model), plan_(model.plan), exprs_(signature, plan_.interface) {
    PlanSignature(signature, exprs_, plan_.interface);
    for (size_t i = interface.inputs.size(); i < signature.params.size(); ++i) {
      plan_.interface.layouts[i].overwritten = true;
    }
    for (const auto& [condition, message] : interface.requirements) {
      plan_.interface.preconditions.push_back({exprs_.Translate(condition), message});
    }
    for (const auto& [name, value] : interface.inputs) Add(SlotKind::kInput, value);
  }

  void AddData(const Node& node) {
    if (node.kind == Node::Kind::kAlias) {
      Add(SlotKind::kAlias, node.result(), slots_.at(node.sources[0]));
    } else if (node.kind == Node::Kind::kConstant) {
      Add(SlotKind::kWeights, node.result());
      model_.weights.push_back(node.constant);
      panels_.push_back(node.panels);
    }
  }

  void AddCall(const Node& node, const Callee& callee) {
    ModelStep step = {callee.module, callee.function, {}, node.fills_results};
    for (const auto& [source, result, scalar] : node.operands) {
      step.operands.push_back({source ? slots_.at(source) : -1,
                               result ? Add(SlotKind::kActivation, result) : -1,
                               scalar ? exprs_.Translate(scalar) : kNoExpr});
    }
    plan_.steps.push_back(std::move(step));
  }

  void AddOutput(const std::string& name, const Buffer& value) {
    const int32_t position = slots_.at(value);
    ModelSlot& slot = plan_.slots[position];
    (slot.kind == SlotKind::kAlias ? plan_.slots[slot.owner] : slot).kind = SlotKind::kOutput;
    plan_.outputs.push_back({name, position});
  }

  void PackWeights() {
    for (size_t i = 0; i < panels_.size(); ++i) {
      if (const auto& panels = panels_[i]) model_.weights[i] = panels->Pack(model_.weights[i]);
    }
  }

 private:
  int32_t Add(SlotKind kind, const Buffer& value, int32_t owner = -1) {
    ModelSlot slot = {kind, value->type, {}, owner};
    for (const Expr& extent : value->shape) slot.extents.push_back(exprs_.Translate(extent));
    plan_.slots.push_back(std::move(slot));
    return slots_[value] = static_cast<int32_t>(plan_.slots.size() - 1);
  }

  LinkedModel& model_;
  ModelPlan& plan_;
  HostExprs exprs_;
  std::unordered_map<Buffer, int32_t> slots_;
  // One for each of the weights.
  std::vector<std::optional<WeightPanels>> panels_;
};

}  // namespace

LinkedModel Link(const Interface& interface, Dataflow flow, const std::vector<Callee>& callees) {
  LinkedModel model;
  Linker linker(interface, SignatureOf(interface, flow), model);
  for (const Node& node : flow.nodes()) {
    if (node.kind == Node::Kind::kCall) {
      linker.AddCall(node, callees[model.plan.steps.size()]);
    } else {
      linker.AddData(node);
    }
  }
  for (const auto& [name, value] : flow.outputs) linker.AddOutput(name, value);
  flow = {};
  linker.PackWeights();
  return model;
}

}  // namespace codegen::graph
