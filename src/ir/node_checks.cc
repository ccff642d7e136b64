#include "ir/node_checks.h"

#include <fmt/core.h>

#include <algorithm>

namespace codegen {

void ExpectType(const Expr& value, DataType type, std::string_view what, const SourceLocation& at) {
  if (!value) throw SourceError(at, fmt::format("{} is missing", what));
  if (value.type() == type) return;
  throw SourceError(
      at, fmt::format("{} must be {}, not {}", what, type.ToString(), value.type().ToString()));
}

DataType AccessType(const Buffer& buffer, const std::vector<Expr>& indices, const Expr& mask,
                    const SourceLocation& at) {
  if (!buffer) throw SourceError(at, "the buffer is missing");
  if (indices.size() != buffer->shape.size()) {
    throw SourceError(at, fmt::format("'{}' has rank {}, so it cannot take {} indices",
                                      buffer->name, buffer->shape.size(), indices.size()));
  }
  int lanes = 1;
  for (const Expr& index : indices) {
    if (index) lanes = std::max<int>(lanes, index.type().lanes);
  }
  for (const Expr& index : indices) {
    const bool is_scalar = index && !index.type().is_vector();
    ExpectType(index, kIndex.WithLanes(is_scalar ? 1 : lanes), "an index", at);
  }
  if (buffer->type.is_vector() && (lanes > 1 || mask)) {
    throw SourceError(at, fmt::format("'{}' holds vectors, so it takes scalar indices and no mask",
                                      buffer->name));
  }
  if (mask) ExpectType(mask, kBool.WithLanes(lanes), "the mask", at);
  return buffer->type.is_vector() ? buffer->type : buffer->type.WithLanes(lanes);
}

}  // namespace codegen
