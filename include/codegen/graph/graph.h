#pragma once

// A model as a graph of tensors, each defined by a formula for its elements:
//
//   Graph g;
//   const Var n = g.Symbol("n");
//   const Value x = g.Input("x", kF32, {n, 64}), w = g.Constant(weights);
//   const Value y = g.Map({n, 10}, [&](Expr i, Expr j) {
//     return Reduce(CombinerKind::kAdd, {{"k", 64}}, [&](Expr k) { return x(i, k) * w(k, j); });
//   });
//   g.Output("y", y);

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "codegen/ir/builder.h"
#include "codegen/runtime/tensor.h"

namespace codegen::graph {

// A tensor of a Graph. It never changes.
class Value {
 public:
  Value() = default;
  explicit Value(Buffer buffer) : buffer_(std::move(buffer)) {}

  explicit operator bool() const { return buffer_ != nullptr; }
  DataType type() const { return buffer_->type; }
  // Simplified expressions over the graph's symbols.
  const std::vector<Expr>& shape() const { return buffer_->shape; }
  const Buffer& buffer() const { return buffer_; }

  // An element, for use in a formula. An index out of range fails the run.
  Expr operator()(const auto&... indices) const { return At({IndexExpr(indices)...}); }
  Expr At(IndexList indices) const { return MakeLoad(buffer_, std::move(indices)); }

 private:
  Buffer buffer_;
};

// A fold as part of a formula. With kArgMin and kArgMax it has one range, and gives the index.
Expr Reduce(CombinerKind kind, const std::vector<AxisRange>& ranges, const Spread<Expr>& term);

// Each method throws Error for a wrong type or shape, and then leaves the graph as it was.
// A callback runs once, at once.
class Graph {
 public:
  class Impl;
  Graph();
  Graph(Graph&&) noexcept;
  Graph& operator=(Graph&&) noexcept;
  ~Graph();

  // An extent that each run takes from an input in whose shape it stands bare.
  Var Symbol(std::string name);
  // A condition on the symbols. A run that breaks it throws ShapeError with `message`.
  void Require(const Expr& condition, std::string message);
  // Names the values made from here on, in kernels' names and in errors.
  void SetLabel(std::string label);

  Value Input(std::string name, DataType type, const IndexList& shape);
  // The graph and its models share the tensor's memory, which must not change.
  Value Constant(Tensor tensor);
  void Output(std::string name, const Value& value);

  // Elementwise operations, views, pads, gathers, windows, reductions and contractions are all
  // this. A formula of type `index` gives i64.
  Value Map(const IndexList& shape, const Spread<Expr>& formula);
  // The same elements in row-major order, never copied. One extent may be -1, and is inferred.
  Value Reshape(const Value& value, const IndexList& shape);
  // The inclusive fold along one axis.
  Value Scan(CombinerKind kind, const Value& value, int axis);
  // `base`, after each element of `updates` in row-major order has replaced the one at
  // `position(its indices)`, or has been combined with it by the operation given.
  Value Scatter(const Value& base, const Value& updates, const Spread<std::vector<Expr>>& position,
                std::optional<Op> combine = std::nullopt);
  // Your own function as a node. It takes a Value for each `in` and `inout` buffer and a constant
  // or an expression over the symbols for each scalar, in order, and gives its `out` and `inout`
  // buffers.
  std::vector<Value> Call(const LoweredFunc& func,
                          const std::vector<std::variant<Value, Expr>>& arguments);

  // For importers, whose operators take shapes and axes as tensors:
  // The elements on the host, if they depend on no input and no symbol.
  std::optional<Tensor> Evaluate(const Value& value) const;
  // The elements of a small integer tensor as indices over the symbols, if they depend on no input.
  std::optional<std::vector<Expr>> EvaluateIndices(const Value& value) const;
  // These two know what has been required.
  Expr Simplify(const Expr& expr) const;
  bool CanProve(const Expr& condition) const;

  const Impl& impl() const { return *impl_; }

 private:
  std::unique_ptr<Impl> impl_;
};

}  // namespace codegen::graph
