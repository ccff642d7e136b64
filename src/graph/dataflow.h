#pragma once

// The form in which a graph is held, and which each pass takes and gives.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "codegen/runtime/tensor.h"
#include "graph/formula.h"
#include "graph/weight_panels.h"

namespace codegen::graph {

// What a call passes for one parameter.
struct Operand {
  // The tensor that is read, or that an `inout` result starts as.
  Buffer source = {};
  Buffer result = {};
  Expr scalar = {};
};

struct Node {
  enum class Kind : uint8_t {
    kInput,
    kConstant,
    kMap,
    // The memory of its one source, under another shape.
    kAlias,
    kCall,
  };

  Kind kind{};
  std::string label = {};
  // Only a call has more than one.
  std::vector<Buffer> results = {};
  // Each tensor that it reads, once.
  std::vector<Buffer> sources = {};

  Tensor constant = {};
  // If set, the result is this copy of `constant`, which is made when the model is linked.
  std::optional<WeightPanels> panels = {};
  Formula formula = {};
  LoweredFunc func = {};
  std::vector<Operand> operands = {};
  // Whether the function is known to write every element of its `out` buffers.
  bool fills_results = false;

  // Set by Dataflow::Add.
  bool depends_on_inputs = false;
  bool depends_on_symbols = false;

  const Buffer& result() const { return results[0]; }
  bool is_constant() const { return !depends_on_inputs && !depends_on_symbols; }
};

Node MakeMapNode(std::string label, Buffer result, Formula formula);
Node MakeConstantNode(Buffer result, Tensor tensor);
// A tensor of a graph, which is known by its identity.
Buffer MakeValue(DataType type, std::vector<Expr> shape);
std::vector<Expr> ExtentsOf(const Shape& shape);
// Only for a shape without symbols.
Shape ConstantShape(const Buffer& value);

class Dataflow {
 public:
  // A function with no body, for an Analyzer: the symbols, and what is required of them.
  LoweredFunc context;
  std::vector<std::pair<std::string, Buffer>> outputs;

  // A node comes after those that it reads.
  const std::vector<Node>& nodes() const { return nodes_; }
  const Node& Add(Node node);
  bool Has(const Buffer& value) const { return positions_.contains(value.get()); }
  const Node& NodeOf(const Buffer& value) const { return nodes_[positions_.at(value.get())]; }

  // The same symbols and outputs, for a pass to add nodes to.
  Dataflow WithoutNodes() const;
  // The nodes that `values` need, in order. It looks behind none that `is_leaf` accepts.
  std::vector<const Node*> NodesBehind(std::vector<Buffer> values,
                                       const std::function<bool(const Node&)>& is_leaf = {}) const;
  // Without the nodes that no output needs.
  Dataflow Pruned() const;

 private:
  std::vector<Node> nodes_;
  std::unordered_map<const BufferNode*, size_t> positions_;
};

}  // namespace codegen::graph
