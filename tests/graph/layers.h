#pragma once

// Operators as an importer would write them, and ways to run a graph.

#include <map>
#include <string>
#include <vector>

#include "codegen/graph/compile.h"

namespace codegen::graph {

using Feeds = std::map<std::string, Tensor>;

// Seeded integers from -2 to 2, whose sums and products are exact in any order.
Tensor SmallNumbers(DataType type, const Shape& shape, uint32_t seed = 1);

Value MatMul(Graph& g, const Value& a, const Value& b);
Value Transpose(Graph& g, const Value& x, const std::vector<int>& order);
// `b` has the shape of `a`, or of its last axes.
Value Add(Graph& g, const Value& a, const Value& b);
Value Relu(Graph& g, const Value& x);
// These two work along the last axis.
Value Softmax(Graph& g, const Value& x);
Value LayerNorm(Graph& g, const Value& x);
// These take [n, c, h, w], and pad by half of the window.
Value Conv(Graph& g, const Value& x, const Value& weights, int stride);
Value MaxPool(Graph& g, const Value& x);
Value BatchNorm(Graph& g, const Value& x, uint32_t seed);

std::vector<std::vector<double>> RunOnHost(const Model& model, const Feeds& feeds);
// Compares with the interpreter running one map at a time.
void ExpectAsUnfused(const Graph& graph, const Model& model, const Feeds& feeds,
                     double tolerance = 0);

}  // namespace codegen::graph
