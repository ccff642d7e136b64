#pragma once

#include <functional>

#include "codegen/ir/nodes.h"
#include "codegen/target/target.h"
#include "transform/analyzer.h"

namespace codegen {

struct VectorizeContext {
  const Target& target;
  // Knows the surroundings of the loop.
  Analyzer& analyzer;
  // Whether nothing in the kernel writes the buffer, so that an extra load from it is harmless.
  std::function<bool(const Buffer&)> is_read_only;
};

// Whether the loop has a constant extent that fits a vector, and a body that has a vector form.
bool CanVectorize(const Axis& axis, const Stmt& body);

// Runs the iterations of a parallel loop as the lanes of vectors, under masks where they diverge.
Stmt Vectorize(const Axis& axis, const Stmt& body, const VectorizeContext& context);

}  // namespace codegen
