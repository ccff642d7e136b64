#pragma once

// What the host does to run a compiled graph, as plain data.

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/plan/plan.h"

namespace codegen {

enum class SlotKind : uint8_t { kInput, kWeights, kActivation, kOutput, kAlias };

// A tensor in memory. Steps refer to it by its position.
struct ModelSlot {
  SlotKind kind = SlotKind::kInput;
  DataType type;
  std::vector<ExprId> extents;
  // kAlias: the earlier slot whose memory it shares.
  int32_t owner = -1;
};

// What a step passes for one parameter: a scalar, or else a source, a result or both.
struct ModelOperand {
  int32_t source = -1;
  int32_t result = -1;
  ExprId scalar = kNoExpr;
};

struct ModelStep {
  int32_t module = 0;
  std::string function;
  std::vector<ModelOperand> operands;
  // Whether the function is known to write every element of its `out` buffers.
  bool fills_results = false;
};

struct ModelOutput {
  std::string name;
  int32_t slot = 0;
};

struct ModelPlan {
  std::string target;
  // The model as a function, with the inputs and then the outputs as parameters, and no variants.
  // It holds all expressions. A precondition's text is the message of its ShapeError.
  FunctionPlan interface;
  // The inputs come first, in order.
  std::vector<ModelSlot> slots;
  std::vector<ModelStep> steps;
  std::vector<ModelOutput> outputs;
  std::string ir;
  std::string metadata;

  size_t input_count() const { return interface.parameters.size() - outputs.size(); }
};

// Throws Error unless the plan can be run without going outside its own tables.
void Validate(const ModelPlan& plan, size_t module_count);

}  // namespace codegen
