#include "transform/fragments/coordinates.h"

#include "codegen/ir/make.h"
#include "transform/fragments/accesses.h"

namespace codegen {

std::vector<Expr> DenseCoordinates(const Expr& position, const std::vector<Expr>& extents) {
  std::vector<Expr> coordinates(extents.size());
  Expr rest = position;
  for (size_t i = extents.size(); i-- > 0; rest = rest / extents[i]) {
    coordinates[i] = i == 0 ? rest : rest % extents[i];
  }
  return coordinates;
}

StridedCoordinates::StridedCoordinates(Buffer buffer, OuterScope& outer, std::vector<Stmt>& host)
    : buffer_(std::move(buffer)), strides_(buffer_->strides), sorted_(strides_) {
  const std::vector<Expr>& shape = buffer_->shape;
  Expr span = MakeIndex(0);
  for (size_t i = shape.size(); i-- > 0;) {
    is_row_major_ = is_row_major_ && outer.analyzer().CanProve(strides_[i] > span);
    span = span + strides_[i] * (shape[i] - 1);
  }
  if (is_row_major_) return;

  for (size_t i = 0; i < shape.size(); ++i) {
    sorted_[i] = strides_[i] =
        outer.Name(Select(shape[i] > 1, strides_[i], MakeIndex(0)), "stride", host);
    for (size_t j = i; j > 0; --j) {
      const Expr larger = outer.Name(Max(sorted_[j - 1], sorted_[j]), "larger_stride", host);
      sorted_[j] = outer.Name(Min(sorted_[j - 1], sorted_[j]), "smaller_stride", host);
      sorted_[j - 1] = larger;
    }
  }
}

Expr StridedCoordinates::AreNested() const {
  Expr all = MakeBool(true);
  for (size_t i = 0; i < strides_.size() && !is_row_major_; ++i) {
    Expr span = MakeIndex(0);
    for (size_t j = 0; j < strides_.size(); ++j) {
      if (j == i) continue;
      span = span + Select(strides_[j] <= strides_[i], strides_[j] * (buffer_->shape[j] - 1),
                           MakeIndex(0));
    }
    all = And(all, Or(buffer_->shape[i] <= 1, strides_[i] > span));
  }
  return all;
}

std::vector<Expr> StridedCoordinates::At(const Expr& position) const {
  std::vector<Expr> digits;
  Expr rest = position;
  for (const Expr& stride : sorted_) {
    digits.push_back(rest / stride);
    rest = rest % stride;
  }
  if (is_row_major_) return digits;
  // A stride of 0 gives the digit 0.
  std::vector<Expr> coordinates;
  for (const Expr& stride : strides_) {
    Expr coordinate = digits.back();
    for (size_t i = digits.size() - 1; i-- > 0;) {
      coordinate = Select(Eq(stride, sorted_[i]), digits[i], coordinate);
    }
    coordinates.push_back(coordinate);
  }
  return coordinates;
}

Expr StridedCoordinates::Exists(const Expr& position) const {
  const std::vector<Expr> coordinates = At(position);
  Expr exists = Eq(FlatIndexOf(buffer_, coordinates), position);
  for (size_t i = 0; i < coordinates.size(); ++i) {
    exists = And(exists, coordinates[i] < buffer_->shape[i]);
  }
  return exists;
}

}  // namespace codegen
