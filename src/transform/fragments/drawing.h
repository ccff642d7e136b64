#pragma once

// From a stage, in which each iteration says where it stores, to fragment kernels, in which each
// element finds the iteration that stores it.

#include <string>
#include <vector>

#include "codegen/target/target.h"
#include "transform/fission/outer_scope.h"
#include "transform/fission/stage.h"
#include "transform/fragments/invert.h"

namespace codegen {

// What one fragment kernel does.
struct Drawing {
  // Of one shape. There are none if the kernel only raises faults.
  std::vector<Buffer> outputs;
  // One for each dimension, over the elements that are drawn.
  std::vector<Axis> coordinates;
  // The stores' index in each dimension that helps to find the iteration. In the others it is null,
  // and each store compares its index with the coordinate as it runs.
  std::vector<Expr> keys;
  // The iteration that may store the element at the coordinates.
  Inverse owner;
  // As much of an iteration as the outputs need.
  Stmt body;
  SourceLocation location;
};

// The kernels that, in this order, do what the stage does. Throws UnsupportedError, at the
// statement that is in the way, if there are none. `in_turn` are the axes that the host runs one
// value at a time; no drawing may be left to fail at one of those values.
std::vector<Drawing> PlanDrawings(const Stage& stage, OuterScope& outer, const Target& target,
                                  const std::vector<Var>& in_turn);

// The kernel, under the launch conditions that it needs.
Stmt Draw(const Drawing& drawing, const std::vector<Axis>& axes, const std::string& name,
          OuterScope& outer, const Target& target);

// Whether a fragment kernel accesses the buffer by row and column, rather than as a folded texture.
inline bool IsImage(const Buffer& buffer, const Target& target) {
  // No texel holds four 64-bit elements.
  return buffer->storage == Storage::kImage && target.max_image_side > 0 && buffer->type.bits < 64;
}

inline int LanesOfTexel(DataType type) { return type.bits == 64 && !type.is_index() ? 2 : 4; }

// The allocation of a buffer that is too large for a fragment to have, if `body` has one.
const AllocNode* FindLargeAllocation(const Stmt& body);

}  // namespace codegen
