#pragma once

// Positions in the memory of a buffer without a layout, counted in elements.

#include <vector>

#include "codegen/ir/nodes.h"

namespace codegen {

Expr OffsetOf(const Buffer& buffer, const std::vector<Expr>& indices);

// From the buffer's first element to its last.
Expr SpanOf(const Buffer& buffer);

}  // namespace codegen
