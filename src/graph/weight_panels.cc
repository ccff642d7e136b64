#include "graph/weight_panels.h"

#include <algorithm>
#include <utility>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "ir/substitute.h"
#include "runtime/strides.h"
#include "transform/analyzer.h"

namespace codegen::graph {

std::optional<WeightPanels> WeightPanels::For(const LoadNode& load, const Tensor& weights,
                                              const std::vector<Axis>& batch,
                                              const std::vector<Axis>& depth, const Axis& columns,
                                              int64_t width) {
  const auto moves = [&](const Axis& axis) { return Uses(Expr(&load), axis.var); };
  WeightPanels panels;
  std::vector<Axis> axes;
  std::ranges::copy_if(batch, std::back_inserter(axes), moves);
  panels.batch_rank = axes.size();
  std::ranges::copy_if(depth, std::back_inserter(axes), moves);
  axes.push_back(columns);

  Analyzer analyzer;
  Substitution first;
  int64_t points = 1;
  for (const Axis& axis : axes) {
    const int64_t extent = ConstantExtent(axis).value_or(0);
    if (AsInt(axis.begin) != 0 || extent <= 0 || extent > weights.size() / points) return {};
    points *= extent;
    analyzer.EnterAxis(axis);
    first.emplace_back(axis.var, MakeIndex(0));
    panels.shape.push_back(extent);
    panels.indices.push_back(axis.var);
  }
  Expr offset = MakeIndex(0);
  for (size_t i = 0; i < load.indices.size(); ++i) {
    const Expr& index = load.indices[i];
    if (!analyzer.CanProve(And(index >= 0, index < weights.shape()[i]))) return {};
    offset = offset + index * weights.strides()[i];
  }
  const std::optional<int64_t> start = AsInt(analyzer.Simplify(Substitute(offset, first)));
  for (const Axis& axis : axes) {
    const std::optional<int64_t> stride = AsInt(analyzer.StrideOf(offset, axis.var));
    if (!start || !stride) return {};
    panels.strides.push_back(*stride);
  }
  panels.offset = *start;
  panels.columns = std::exchange(panels.shape.back(), width);
  panels.indices.back() = columns.var % width;
  const auto at = static_cast<ptrdiff_t>(panels.batch_rank);
  panels.shape.insert(panels.shape.begin() + at, (panels.columns + width - 1) / width);
  panels.indices.insert(panels.indices.begin() + at, columns.var / width);
  if (panels.shape.size() > kMaxRank) return {};
  return panels;
}

Tensor WeightPanels::Pack(const Tensor& weights) const {
  const DataType type = weights.type();
  const int64_t width = shape.back();
  Tensor packed = columns % width == 0 ? Tensor::Empty(type, shape) : Tensor::Zeros(type, shape);
  const auto at = static_cast<ptrdiff_t>(batch_rank);
  Shape panel_shape = shape;
  Shape packed_strides = packed.strides();
  panel_shape.erase(panel_shape.begin() + at);
  packed_strides.erase(packed_strides.begin() + at);
  for (int64_t panel = 0; panel < shape[batch_rank]; ++panel) {
    panel_shape.back() = std::min(width, columns - panel * width);
    const int64_t from = offset + panel * width * strides.back();
    const int64_t to = panel * packed.strides()[batch_rank];
    CopyElements(
        {packed.device(), packed.memory(), type, panel_shape, packed_strides, to * type.bytes()},
        {weights.device(), weights.memory(), type, panel_shape, strides,
         weights.byte_offset() + from * type.bytes()});
  }
  return packed;
}

}  // namespace codegen::graph
