#pragma once

// The default schedules. They look only at how code walks memory, and at the Target.

#include "transform/lower/host.h"
#include "transform/rewrite/nest.h"
#include "transform/schedule/access_pattern.h"

namespace codegen {

// Each schedules one statement that the host would hand to a device. Unless `may_split`, the result
// must still be a single launch.
Stmt ScheduleForTasks(const Stmt& stmt, HostMutator& host, bool may_split);
Stmt ScheduleForWorkGroups(const Stmt& stmt, HostMutator& host, bool may_split);

// The rectangular parallel loops that `stmt` starts with and that a launch can span. The nest has
// no loops if there are none.
Nest LaunchableNest(const Stmt& stmt, const HostMutator& host);

// The square of results that each thread keeps in registers, and the terms staged at a time.
struct GroupTile {
  int64_t side;
  int64_t depth;
  // With two, a step needs one barrier: it fills one while it reads the other.
  int64_t buffers;
};
// Threads along each side of a group's tile.
inline constexpr int64_t kTileThreads = 16;
// Register tiles over operands staged in shared memory. Null if the terms do not separate into
// operands of the rows and operands of the columns.
Stmt TileContractionForGroups(Nest nest, const Contraction& contraction, GroupTile tile,
                              HostMutator& host);

// The lanes of one vector register, for the widest values of the pattern.
int NativeLanes(const AccessPattern& pattern, const Target& target);

}  // namespace codegen
