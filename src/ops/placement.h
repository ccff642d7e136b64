#pragma once

// Between a tensor's logical indices and those of the array that holds it.

#include <vector>

#include "codegen/ops/format.h"

namespace codegen::ops {

using Indices = std::vector<Expr>;

// Throws Error unless the format exists and takes a shape of that rank.
void CheckRank(Format format, size_t rank);

Indices PhysicalExtents(Format format, const Indices& shape);
Indices ToPhysical(Format format, const Indices& shape, const Indices& logical);
// In a packed format, the channel that this gives may be one of padding.
Indices ToLogical(Format format, const Indices& shape, const Indices& physical);

}  // namespace codegen::ops
