#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "graph/graph_impl.h"

namespace codegen::graph {

using SymbolValues = std::map<std::string, int64_t>;

// Reads the symbols from the inputs' shapes. Throws Error for an input that is missing, unknown, or
// of the wrong type or rank.
SymbolValues BindSymbols(const Interface& interface, const std::map<std::string, Tensor>& inputs);

// Computes expressions over the symbols, for one set of their values.
class SizeEvaluator {
 public:
  // Throws Error if a symbol has no value.
  SizeEvaluator(const Interface& interface, SymbolValues values);

  // These throw ShapeError.
  void CheckRequirements();
  void CheckInputs(const std::map<std::string, Tensor>& inputs);

  const SymbolValues& values() const { return values_; }
  Scalar ValueOf(const Expr& expr);
  Shape ShapeOf(const Buffer& value);
  int64_t BytesOf(const Buffer& value);

 private:
  // " (n = 3, c = 5)", or nothing.
  std::string DescribeValues() const;

  const Interface& interface_;
  SymbolValues values_;
  IRMutator substitution_;
  Analyzer analyzer_;
  std::unordered_map<Expr, Scalar, ExprHash, ExprEqual> computed_;
};

}  // namespace codegen::graph
