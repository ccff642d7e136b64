#include "transform/offsets.h"

#include "codegen/ir/make.h"

namespace codegen {

Expr OffsetOf(const Buffer& buffer, const std::vector<Expr>& indices) {
  Expr offset = MakeIndex(0);
  for (size_t i = 0; i < indices.size(); ++i) {
    offset = buffer->strides.empty() ? offset * buffer->shape[i] + indices[i]
                                     : offset + indices[i] * buffer->strides[i];
  }
  return offset;
}

Expr SpanOf(const Buffer& buffer) {
  Expr count = MakeIndex(1);
  for (const Expr& extent : buffer->shape) count = count * extent;
  if (buffer->strides.empty()) return count;
  std::vector<Expr> last;
  last.reserve(buffer->shape.size());
  for (const Expr& extent : buffer->shape) last.push_back(extent - 1);
  return Select(count > 0, OffsetOf(buffer, last) + 1, MakeIndex(0));
}

}  // namespace codegen
