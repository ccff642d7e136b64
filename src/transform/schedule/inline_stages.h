#pragma once

#include "codegen/ir/nodes.h"

namespace codegen {

// Replaces the loads of a temporary by the computation that fills it. Throws Error unless one
// parallel nest writes all of it, from data that does not change afterwards.
Stmt InlineStage(const Stmt& body, const Buffer& temporary);

}  // namespace codegen
