#pragma once

// The parts of the default schedule for CPUs. docs/cpu.md describes the rules.

#include "transform/lower/host.h"
#include "transform/rewrite/nest.h"
#include "transform/schedule/access_pattern.h"

namespace codegen {

// A body with more arithmetic than this fills the pipeline by itself.
inline constexpr int kLightBody = 8;

// Gives lanes to the loops and reduces in code that one task runs.
Stmt ScheduleWithinTask(const Stmt& stmt, HostMutator& host);

// Register tiles over packed panels, in tasks. Null if the terms do not separate into operands of
// the rows and operands of the columns.
Stmt TileProductForTasks(const Nest& nest, const Contraction& contraction, HostMutator& host,
                         bool may_split);

// Splits each loop that a reduce's subscripts divide by a constant, as the channels of a grouped
// convolution are. Returns whether there was one.
bool SplitAtDivisors(Nest& nest);

// Where a reduce and a later loop over the same range compute the same costly value, computes it
// once, into an array.
Stmt KeepRepeatedValues(const Stmt& body, const HostMutator& host);

}  // namespace codegen
