#pragma once

#include <string>
#include <vector>

#include "graph/graph_impl.h"
#include "runtime/plan/model_plan.h"

namespace codegen::graph {

// Where the function of a call was built.
struct Callee {
  int32_t module = 0;
  std::string function;
};

struct LinkedModel {
  ModelPlan plan;
  // One for each slot of weights, in order. They may have any strides.
  std::vector<Tensor> weights;
};

// The plan that runs a dataflow of calls, with one callee for each of them. It lets go of each
// tensor of weights as soon as it has packed it.
LinkedModel Link(const Interface& interface, Dataflow flow, const std::vector<Callee>& callees);

}  // namespace codegen::graph
