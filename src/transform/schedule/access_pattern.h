#pragma once

#include <unordered_map>
#include <vector>

#include "codegen/ir/nodes.h"
#include "ir/analysis.h"
#include "transform/analyzer.h"
#include "transform/rewrite/nest.h"

namespace codegen {

// How far an access moves in memory when a loop takes one step.
enum class Step : uint8_t { kNone, kDense, kShort, kScattered };

// What the scheduling rules know about a piece of code: how it walks memory, and what it holds.
struct AccessPattern {
  struct Access {
    Buffer buffer;
    bool is_store = false;
    bool is_in_reduce = false;
    // Roughly how often it runs, relative to the others.
    double weight = 1;
    // For each loop around it. A clamp at the edges is ignored.
    std::unordered_map<const VarNode*, Step> steps;

    Step StepOf(const Var& var) const;
  };

  AccessPattern(const Stmt& stmt, Analyzer& analyzer);

  // The cost of the accesses for one iteration if `axis` supplies `lanes` lanes. One scalar access
  // costs 1.
  double CostAsLanes(const Axis& axis, int lanes) const;
  // Whether some access is dense along `var`, and none is scattered.
  bool IsContiguousAlong(const Var& var) const;
  bool StoresAreDenseAlong(const Var& var) const;

  std::vector<Access> accesses;
  // The loops whose index is clamped, or is used for something other than an address.
  VarSet used_as_values;
  // Of the values that it computes with, indices aside.
  int widest_bytes = 1;
  // An estimate of the arithmetic, in additions.
  int operations = 0;
  // Atomics, vectors, bindings or arrays of its own, which a rule should not turn into lanes.
  bool resists_lanes = false;
};

// Fuses the innermost loops for as long as that makes the accesses no worse, so that short rows do
// not waste lanes.
void CollapseInnermost(Nest& nest, Analyzer& analyzer, int lanes);

// The loop of `nest` that makes the cheapest lanes; of equals, the innermost.
Var BestLaneLoop(const Nest& nest, const AccessPattern& pattern, int lanes);

// Two loops around a reduce such that each has loads that the other does not move.
struct Contraction {
  Var rows;
  // The result is stored densely along this one.
  Var columns;
};
std::optional<Contraction> FindContraction(const Nest& nest, const AccessPattern& pattern);
// A reduce down the columns of a wide matrix, as a contraction whose `rows` is no loop.
std::optional<Contraction> FindColumnFold(const Nest& nest, const AccessPattern& pattern,
                                          Analyzer& analyzer);

// The unbound parallel loops and reduces in `stmt` that are long enough to be worth spreading,
// without those inside each other.
std::vector<Nest> InnerNests(const Stmt& stmt);

}  // namespace codegen
