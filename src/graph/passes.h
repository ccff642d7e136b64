#pragma once

// The passes over a graph. Each keeps the outputs' values.

#include <optional>
#include <vector>

#include "codegen/target/target.h"
#include "graph/dataflow.h"

namespace codegen::graph {

// Gives each output memory of its own, by copying those that are inputs, constants or repeated.
Dataflow SeparateOutputs(const Dataflow& flow);

// Writes out, where they are read, the maps that cost nothing: views, pads, fills and constants of
// one element.
Dataflow InlineViews(const Dataflow& flow);

// Computes what depends on neither inputs nor symbols. Large work runs on `target`, if any, and
// the rest in the interpreter.
Dataflow FoldConstants(const Dataflow& flow, const Target* target);
// The same for these values alone, on the host.
std::vector<Tensor> EvaluateConstants(const Dataflow& flow, const std::vector<Buffer>& values,
                                      const Target* target = nullptr);

// Chooses which axis of each tensor runs along memory, and reorders weights to match. It leaves
// views, for InlineViews to remove.
Dataflow ChooseLayouts(const Dataflow& flow, const Target& target);

// Turns the maps into calls. Unless `max_sources` is 0, a call also computes the maps that it alone
// needs, for as long as it then reads no more tensors than that.
Dataflow Fuse(const Dataflow& flow, int max_sources);
int MaxSources(const Target& target);

// The element at a row-major position of a dense host tensor.
Expr LiteralAt(const Tensor& tensor, int64_t position);
// The number that a constant expression stands for.
Scalar ToScalar(const Expr& constant);

}  // namespace codegen::graph
