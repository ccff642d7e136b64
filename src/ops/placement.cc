#include "ops/placement.h"

#include <fmt/core.h>

#include "codegen/ir/make.h"

namespace codegen::ops {

void CheckRank(Format format, size_t rank) {
  const std::string_view name = NameOf(format);
  if (format == Format::kNCHW || rank == 4) return;
  throw Error(
      fmt::format("the format {} needs a shape (N, C, H, W), not one of rank {}", name, rank));
}

Indices PhysicalExtents(Format format, const Indices& shape) {
  CheckRank(format, shape.size());
  if (!IsPacked(format)) return ToPhysical(format, shape, shape);
  const Expr &n = shape[0], &h = shape[2], &w = shape[3];
  const Expr blocks = (shape[1] + 3) / 4;
  const Expr lanes = MakeIndex(4);
  if (format == Format::kNC4HW4) return {blocks, n, h, w, lanes};
  if (format == Format::kNHWCD4) return {n, h, blocks, w, lanes};
  return {n * h, blocks * w, lanes};
}

Indices ToPhysical(Format format, const Indices& shape, const Indices& logical) {
  if (format == Format::kNCHW) return logical;
  const Expr &n = logical[0], &c = logical[1], &h = logical[2], &w = logical[3];
  if (format == Format::kNHWC) return {n, h, w, c};
  if (format == Format::kNC4HW4) return {c / 4, n, h, w, c % 4};
  if (format == Format::kNHWCD4) return {n, h, c / 4, w, c % 4};
  return {n * shape[2] + h, c / 4 * shape[3] + w, c % 4};
}

Indices ToLogical(Format format, const Indices& shape, const Indices& physical) {
  const Indices& at = physical;
  if (format == Format::kNCHW) return at;
  if (format == Format::kNHWC) return {at[0], at[3], at[1], at[2]};
  if (format == Format::kNC4HW4) return {at[1], at[0] * 4 + at[4], at[2], at[3]};
  if (format == Format::kNHWCD4) return {at[0], at[2] * 4 + at[4], at[1], at[3]};
  return {at[0] / shape[2], at[1] / shape[3] * 4 + at[2], at[0] % shape[2], at[1] % shape[3]};
}

}  // namespace codegen::ops
