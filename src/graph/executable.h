#pragma once

// What compiling leaves, and a Model runs.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "codegen/graph/model.h"
#include "graph/graph_impl.h"

namespace codegen::graph {

// A tensor in memory. Steps refer to it by its position.
struct Slot {
  enum class Kind : uint8_t { kInput, kWeights, kActivation, kOutput, kAlias };

  Kind kind{};
  Buffer value;
  // kAlias: the earlier slot whose memory it shares.
  size_t owner = 0;
  // kWeights: on the device.
  Tensor weights = {};
};

struct Step {
  struct Parameter {
    std::optional<size_t> source;
    std::optional<size_t> result;
    Expr scalar;
  };

  Function function;
  std::vector<Parameter> parameters;
  bool fills_results = false;
};

struct Executable {
  Interface interface;
  std::shared_ptr<Device> device;
  Program program;
  // The inputs come first, in order.
  std::vector<Slot> slots;
  std::vector<Step> steps;
  std::vector<std::pair<std::string, size_t>> outputs;
};

Model MakeModel(Executable executable);

}  // namespace codegen::graph
