#pragma once

#include "codegen/ir/nodes.h"

namespace codegen {

// Makes each vector access to memory that `body` writes, and does not allocate, one access a lane.
Stmt SplitVectorStores(const Stmt& body);

}  // namespace codegen
