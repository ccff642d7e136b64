#pragma once

#include <vector>

#include "transform/lower/host.h"
#include "transform/lower/work_group.h"

namespace codegen {

struct PlacedBuffers {
  // Workspace, to be allocated before the kernel.
  std::vector<Stmt> host;
  // Shared memory or a task's scratch, to be allocated at the top of the group loop.
  std::vector<Stmt> shared;
  Stmt body;
};

// Gives each allocation of a group's body a scope. One that is too large for the device's fast
// memory, or of a size known only at launch, gets a slice of a workspace. Loops that the launch has
// not taken become serial, apart from the vectorized and unrolled ones.
PlacedBuffers PlaceBuffers(const WorkGroup& group, const Axis& groups, HostMutator& host);

}  // namespace codegen
