#include "runtime/plan/model_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/support/error.h"

namespace codegen {

void Validate(const ModelPlan& plan, size_t module_count) {
  const auto require = [](bool holds, std::string_view otherwise) {
    if (!holds) throw Error(fmt::format("the plan of the model is not valid: {}", otherwise));
  };
  const auto is_below = [](int64_t index, size_t size) {
    return index >= 0 && std::cmp_less(index, size);
  };
  const FunctionPlan& interface = plan.interface;
  const auto is_expr = [&](ExprId id) { return is_below(id, interface.exprs.size()); };
  const auto has_kind = [&](int32_t slot, std::initializer_list<SlotKind> kinds) {
    return is_below(slot, plan.slots.size()) &&
           std::ranges::count(kinds, plan.slots[slot].kind) > 0;
  };
  Validate(ModulePlan{plan.target, {interface}, {DeviceCode()}, {}});
  require(plan.outputs.size() <= interface.parameters.size() &&
              plan.input_count() <= plan.slots.size() &&
              std::ranges::all_of(interface.parameters, &Parameter::is_buffer),
          "its parameters are not its inputs and outputs");

  for (size_t i = 0; i < plan.slots.size(); ++i) {
    const ModelSlot& slot = plan.slots[i];
    require((slot.kind == SlotKind::kInput) == (i < plan.input_count()),
            "an input is out of place");
    require(std::ranges::all_of(slot.extents, is_expr), "an extent is missing");
    require(slot.kind != SlotKind::kAlias ||
                (is_below(slot.owner, i) && plan.slots[slot.owner].kind != SlotKind::kAlias),
            "an alias has no owner");
  }
  for (const ModelStep& step : plan.steps) {
    require(is_below(step.module, module_count), "a step has no module");
    for (const auto& [source, result, scalar] : step.operands) {
      require((source == -1 || is_below(source, plan.slots.size())) &&
                  (result == -1 || has_kind(result, {SlotKind::kActivation, SlotKind::kOutput})) &&
                  (source != -1 || result != -1 || is_expr(scalar)),
              "an operand is out of range");
    }
  }
  for (const ModelOutput& output : plan.outputs) {
    require(has_kind(output.slot, {SlotKind::kOutput, SlotKind::kAlias}),
            "an output has no memory");
  }
}

}  // namespace codegen
