#pragma once

// One map that is stored, and the maps that are computed inside its loops.

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/dataflow.h"
#include "transform/analyzer.h"

namespace codegen::graph {

class FusionGroup;

// The body of a reduce.
struct Region {
  const Region* parent = nullptr;
  std::vector<Axis> axes;
  // How often it runs, over the whole call.
  Expr runs;
};

// An element of a tensor that a group needs. Until the tensor's turn comes, it is only a name.
struct Use {
  FusionGroup* group = nullptr;
  Expr load;
  Var name;
  // The innermost reduce that its indices depend on, if any.
  const Region* region = nullptr;
  // How many of the group's loops, from the outermost, it takes to know its indices.
  size_t depth = 0;
  // Null unless the group computes it.
  Expr definition = {};
};

// The uses of one tensor, by all groups.
struct Demand {
  std::vector<Use*> uses;
  // Whether something needs it in memory.
  bool is_pinned = false;
};
using Demands = std::unordered_map<const BufferNode*, Demand>;

// The kind of loop that a map would bring into a group.
enum class Work : uint8_t { kNone, kReduce, kContraction };
Work WorkOf(const Formula& formula);

class FusionGroup {
 public:
  FusionGroup(const Node& root, const LoweredFunc& context, Analyzer& analyzer, Demands& demands);
  FusionGroup(const FusionGroup&) = delete;
  FusionGroup& operator=(const FusionGroup&) = delete;

  // Whether `node` can be computed at each of `uses` with no repeated work, leaving room for the
  // work `upstream` of it.
  bool CanAbsorb(const Node& node, const std::vector<Use*>& uses, Work upstream, int max_sources);
  void Absorb(const Node& node, const std::vector<Use*>& uses);

  Node ToCall() const;

 private:
  class UseFinder;
  class Assembler;

  bool IsPerRow(const Use& use) const { return use.region == nullptr && use.depth < axes_.size(); }
  Expr RunsOf(const Use& use) const;
  bool CanHold(const Use& use, Work work) const;
  // The node's formula at `indices`, with a name in place of each load that could be fused.
  Expr Instantiate(const Node& node, const std::vector<Expr>& indices, const Region* region,
                   const Expr& runs);

  const Node& root_;
  const LoweredFunc& context_;
  Analyzer& analyzer_;
  Demands& demands_;
  std::vector<Axis> axes_;
  // The loops outside the values that are computed once a row. 0 if there are none.
  size_t row_depth_ = 0;
  Work work_ = Work::kNone;
  // That of the node which does the most work.
  std::string label_;
  int64_t size_ = 0;
  BufferSet sources_;

  std::deque<Region> regions_;
  std::deque<Use> uses_;
  std::unordered_map<Expr, Use*, ExprHash, ExprEqual> use_of_load_;
  // Consumers first.
  std::vector<const Use*> absorbed_;
  Expr value_;
};

}  // namespace codegen::graph
