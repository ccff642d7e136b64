#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/plan/model_plan.h"

namespace codegen {

using ModelInputs = std::map<std::string, Tensor>;

// A model's expressions, for one set of values of its symbols.
class ModelSizes {
 public:
  // Reads the symbols from the inputs' shapes. Throws Error for an input that is missing, unknown,
  // or of the wrong type or rank.
  ModelSizes(const ModelPlan& plan, const ModelInputs& inputs);
  // Throws Error if a symbol has no value.
  ModelSizes(const ModelPlan& plan, const std::map<std::string, int64_t>& symbols);

  // These throw ShapeError.
  void CheckRequirements();
  void CheckInputs(const ModelInputs& inputs);

  const std::vector<uint64_t>& values() const { return slots_; }
  std::map<std::string, int64_t> Symbols() const;
  Scalar ValueOf(ExprId id);
  Shape ShapeOf(const ModelSlot& slot);
  int64_t BytesOf(const ModelSlot& slot);

 private:
  // " (n = 3, c = 5)", or nothing.
  std::string DescribeValues() const;

  const ModelPlan& plan_;
  std::vector<uint64_t> slots_;
};

}  // namespace codegen
