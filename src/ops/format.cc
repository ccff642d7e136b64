#include "codegen/ops/format.h"

#include <fmt/core.h>

#include "codegen/ir/make.h"
#include "ir/analysis.h"
#include "ops/placement.h"
#include "transform/analyzer.h"

namespace codegen::ops {

std::string_view NameOf(Format format) {
  constexpr std::string_view kNames[] = {"NCHW", "NHWC", "NC4HW4", "NHWCD4", "image"};
  const auto number = static_cast<size_t>(format);
  if (number >= std::size(kNames)) throw Error(fmt::format("there is no format {}", number));
  return kNames[number];
}

Layout LayoutOf(Format format, const std::vector<Expr>& shape) {
  Layout layout;
  layout.physical_shape = PhysicalExtents(format, shape);
  for (size_t i = 0; i < shape.size(); ++i)
    layout.indices.push_back(MakeVar(fmt::format("i{}", i)));
  layout.physical_indices =
      ToPhysical(format, shape, {layout.indices.begin(), layout.indices.end()});
  return layout;
}

std::vector<int64_t> PhysicalShape(Format format, const std::vector<int64_t>& shape) {
  Indices extents;
  for (const int64_t extent : shape) {
    if (extent < 0) throw Error(fmt::format("a shape cannot have the extent {}", extent));
    extents.push_back(MakeIndex(extent));
  }
  std::vector<int64_t> physical;
  for (const Expr& extent : PhysicalExtents(format, extents)) {
    const auto size = AsInt(Analyzer().Simplify(extent));
    if (!size) throw Error("the shape is too large");
    physical.push_back(*size);
  }
  return physical;
}

}  // namespace codegen::ops
