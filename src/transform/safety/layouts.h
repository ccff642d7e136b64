#pragma once

#include <unordered_map>
#include <vector>

#include "codegen/ir/nodes.h"

namespace codegen {

// The same memory without its layout.
Buffer PhysicalBuffer(const Buffer& buffer);

// Where the layout of `buffer` puts the element at `indices`.
std::vector<Expr> PhysicalIndices(const Buffer& buffer, const std::vector<Expr>& indices);

// Starts the body with a physical view of each parameter that has a layout, and with code that
// zeroes the padding of each such output. Adds the views to `physical`.
LoweredFunc ExposePhysicalParams(const LoweredFunc& func,
                                 std::unordered_map<Buffer, Buffer>& physical);

}  // namespace codegen
