#pragma once

#include "codegen/ir/nodes.h"
#include "codegen/target/target.h"
#include "ir/analysis.h"

namespace codegen {

// One work-group's work, as the code that each of its threads runs.
struct WorkGroup {
  // Its extent is the size of the group.
  Axis thread;
  Stmt body;
  // The allocations in `body` of which the group has one, rather than one for each thread.
  BufferSet common;
};

// Merges the thread loops of one iteration of the group loops. What lies outside them is run by
// every thread if it only reads and by the first if it writes, with barriers where they are needed.
WorkGroup MergeThreadLoops(const Stmt& group_body, const Target& target, const ViewBases& bases);

}  // namespace codegen
