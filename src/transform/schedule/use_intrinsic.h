#pragma once

#include "codegen/ir/nodes.h"

namespace codegen {

// Replaces each expression that has the form of the intrinsic's body with a call of it. Throws
// Error if there is none, or if the body is more than `let`s and operations.
Stmt UseIntrinsic(const Stmt& body, const Helper& intrinsic);

}  // namespace codegen
