#pragma once

// The coordinates of the element at a position in memory.

#include <vector>

#include "transform/fission/outer_scope.h"

namespace codegen {

// In a dense array none of whose extents is 0.
std::vector<Expr> DenseCoordinates(const Expr& position, const std::vector<Expr>& extents);

// In a buffer with strides, whose order may be known only at launch.
class StridedCoordinates {
 public:
  // Appends to `host` the definitions that sort the strides.
  StridedCoordinates(Buffer buffer, OuterScope& outer, std::vector<Stmt>& host);

  // Whether each stride exceeds all that the smaller ones can add, as At needs.
  Expr AreNested() const;
  std::vector<Expr> At(const Expr& position) const;
  // Whether the position holds an element, and is not in a gap between them.
  Expr Exists(const Expr& position) const;

 private:
  Buffer buffer_;
  bool is_row_major_ = true;
  // With 0 for a dimension of one element, and those again from largest to smallest.
  std::vector<Expr> strides_;
  std::vector<Expr> sorted_;
};

}  // namespace codegen
