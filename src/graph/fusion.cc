// Visits consumers before producers, so that each map sees every place where it is needed. It joins
// the group that needs it, or else starts a group of its own.

#include <algorithm>
#include <deque>
#include <ranges>

#include "codegen/ir/make.h"
#include "graph/fusion_group.h"
#include "graph/passes.h"

namespace codegen::graph {
namespace {

// For each map, its own work, or that at the head of a chain of which it is the only use. Such a
// map is best stored by the kernel that does the work.
std::unordered_map<const Node*, Work> FindUpstreamWork(const Dataflow& flow, Analyzer& analyzer) {
  std::unordered_map<const BufferNode*, int> readers;
  for (const auto& [name, value] : flow.outputs) ++readers[value.get()];
  for (const Node& node : flow.nodes()) {
    for (const Buffer& source : node.sources) ++readers[source.get()];
  }
  std::unordered_map<const Node*, Work> upstream;
  for (const Node& node : flow.nodes()) {
    if (node.kind != Node::Kind::kMap) continue;
    Work& work = upstream[&node] = WorkOf(node.formula);
    if (work != Work::kNone) continue;
    for (const Buffer& source : node.sources) {
      const auto head = upstream.find(&flow.NodeOf(source));
      if (head == upstream.end() || head->second <= work || readers[source.get()] > 1) continue;
      if (analyzer.CanProve(Eq(ProductOf(source->shape), ProductOf(node.result()->shape)))) {
        work = head->second;
      }
    }
  }
  return upstream;
}

// The one group that has a use for a tensor, if nothing else needs it.
FusionGroup* OnlyUser(const Demand& demand) {
  if (demand.is_pinned || demand.uses.empty()) return nullptr;
  FusionGroup* group = demand.uses[0]->group;
  const auto is_its = [&](const Use* use) { return use->group == group; };
  return std::ranges::all_of(demand.uses, is_its) ? group : nullptr;
}

}  // namespace

int MaxSources(const Target& target) {
  int most = 32;
  // The result, and a temporary that a schedule may add, take a place each.
  if (target.max_buffers > 0) most = std::min(most, target.max_buffers - 2);
  if (target.max_texture_inputs > 0) most = std::min(most, target.max_texture_inputs - 2);
  return std::max(most, 1);
}

Dataflow Fuse(const Dataflow& flow, int max_sources) {
  Analyzer analyzer(flow.context);
  const std::unordered_map<const Node*, Work> upstream = FindUpstreamWork(flow, analyzer);
  Demands demands;
  for (const auto& [name, value] : flow.outputs) demands[value.get()].is_pinned = true;

  std::unordered_map<const Node*, FusionGroup> groups;
  for (const Node& node : flow.nodes() | std::views::reverse) {
    if (node.kind != Node::Kind::kMap) {
      for (const Buffer& source : node.sources) demands[source.get()].is_pinned = true;
      continue;
    }
    const Demand& demand = demands[node.result().get()];
    FusionGroup* user = max_sources > 0 ? OnlyUser(demand) : nullptr;
    if (user != nullptr && user->CanAbsorb(node, demand.uses, upstream.at(&node), max_sources)) {
      user->Absorb(node, demand.uses);
    } else {
      groups.try_emplace(&node, node, flow.context, analyzer, demands);
    }
  }

  Dataflow result = flow.WithoutNodes();
  for (const Node& node : flow.nodes()) {
    if (node.kind != Node::Kind::kMap) {
      result.Add(node);
    } else if (const auto group = groups.find(&node); group != groups.end()) {
      result.Add(group->second.ToCall());
    }
  }
  return result.Pruned();
}

}  // namespace codegen::graph
