#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "codegen/graph/graph.h"
#include "graph/dataflow.h"
#include "transform/analyzer.h"

namespace codegen::graph {

// What a run must supply and satisfy.
struct Interface {
  std::vector<Var> symbols;
  std::vector<std::pair<std::string, Buffer>> inputs;
  std::vector<std::pair<Expr, std::string>> requirements;
};

class Graph::Impl {
 public:
  // The value's buffer. Throws Error if it is null or another graph's.
  const Buffer& Own(const Value& value) const;
  // Throws Error if `uses` holds anything but this graph's tensors and symbols.
  void CheckOwn(const FreeUses& uses) const;
  // Simplified. Throws Error unless it is made of constants and symbols.
  Expr OverSymbols(const Expr& expr, std::string_view what) const;
  // Simplified, and required not to be negative.
  std::vector<Expr> Extents(const std::vector<Expr>& shape);
  void Require(const Expr& condition, std::string message);
  // Prefixes the label.
  std::string Labelled(const std::string& message) const;

  Dataflow flow;
  Interface interface;
  std::string label;
  mutable Analyzer analyzer;
  // What EvaluateIndices has worked out.
  mutable std::unordered_map<const BufferNode*, std::optional<std::vector<Expr>>> known_indices;
};

// "f32[n, 3]".
std::string Describe(DataType type, const std::vector<Expr>& shape);

}  // namespace codegen::graph
