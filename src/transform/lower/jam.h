#pragma once

#include "codegen/ir/nodes.h"

namespace codegen {

// Unrolls a parallel loop of constant extent. Its copies share the loops and branches that they
// all take alike.
Stmt UnrollAndJam(const Axis& axis, const Stmt& body);

}  // namespace codegen
