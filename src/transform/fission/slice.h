#pragma once

#include <functional>
#include <vector>

#include "codegen/ir/nodes.h"

namespace codegen {

// The part of `body` that its chosen effects need. `keep` is asked about each fault, and each store
// or atomic update of a buffer that `body` does not allocate.
Stmt Slice(const Stmt& body, const std::function<bool(const Stmt&)>& keep);

inline Stmt WithoutDeadCode(const Stmt& body) {
  return Slice(body, [](const Stmt&) { return true; });
}

}  // namespace codegen
