#pragma once

#include <vector>

#include "transform/fragments/drawing.h"

namespace codegen {

// The code that computes the outputs' elements at a drawing's coordinates. It stores only to its
// own buffers, and has no folds.
struct Element {
  Stmt body;
  // One for each output, to be read after the body. A null mask says that it is always stored.
  std::vector<Expr> values;
  std::vector<Expr> masks;
};

// `exists`, if not null, says whether the coordinates name an element at all.
Element ComputeElement(const Drawing& drawing, const Expr& exists, OuterScope& outer);

}  // namespace codegen
