#pragma once

#include <optional>
#include <vector>

#include "codegen/ir/nodes.h"
#include "codegen/runtime/tensor.h"

namespace codegen::graph {

// A copy of weights in the order in which a CPU's register tiles read them.
struct WeightPanels {
  // Where the copy has the element that the load gives.
  std::vector<Expr> indices;
  Shape shape;
  // For each of the loops that move the load, with the offset of its first element. Together with
  // the weights these determine the copy.
  Shape strides;
  int64_t offset = 0;
  int64_t columns = 0;
  size_t batch_rank = 0;

  // The copy has the dimensions [batch..., columns / width, depth..., width], and zeros to fill the
  // last panel. Nothing if the load is not a plain walk through the weights.
  static std::optional<WeightPanels> For(const LoadNode& load, const Tensor& weights,
                                         const std::vector<Axis>& batch,
                                         const std::vector<Axis>& depth, const Axis& columns,
                                         int64_t width);
  Tensor Pack(const Tensor& weights) const;
};

}  // namespace codegen::graph
