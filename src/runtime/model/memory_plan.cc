#include "runtime/model/memory_plan.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "codegen/support/error.h"
#include "runtime/strides.h"

namespace codegen {
namespace {

size_t CountSteps(const std::vector<Lifetime>& lifetimes) {
  size_t steps = 0;
  for (const Lifetime& lifetime : lifetimes) steps = std::max(steps, lifetime.last + 1);
  return steps;
}

int64_t SumOfBytes(int64_t a, int64_t b) {
  if (a + b > kMaxTensorBytes) throw Error("the model's tensors are too large to allocate");
  return a + b;
}

// GCC 12 wrongly reports the destructor of `alive`.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wfree-nonheap-object"
// Calls `place` for each tensor, largest first, with those already placed that it lives beside.
template <typename Place>
void PlaceLargestFirst(const std::vector<Lifetime>& lifetimes, const Place& place) {
  std::vector<size_t> order(lifetimes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return std::pair(-lifetimes[i].bytes, i); });
  std::vector<std::vector<size_t>> alive(CountSteps(lifetimes));
  std::vector<std::vector<size_t>> born(alive.size());
  for (const size_t i : order) {
    const auto [bytes, first, last] = lifetimes[i];
    std::vector<size_t> neighbours = alive[first];
    for (size_t step = first + 1; step <= last; ++step) {
      neighbours.insert(neighbours.end(), born[step].begin(), born[step].end());
    }
    place(i, neighbours);
    born[first].push_back(i);
    for (size_t step = first; step <= last; ++step) alive[step].push_back(i);
  }
}
#pragma GCC diagnostic pop

}  // namespace

int64_t MemoryPlan::bytes() const {
  return std::accumulate(blocks.begin(), blocks.end(), int64_t{0}, SumOfBytes);
}

MemoryPlan PlanArena(const std::vector<Lifetime>& lifetimes, int64_t alignment) {
  MemoryPlan plan = {{0}, std::vector<MemoryPlan::Place>(lifetimes.size())};
  const auto size_of = [&](size_t i) {
    return RoundUp(std::max<int64_t>(lifetimes[i].bytes, 1), alignment);
  };
  PlaceLargestFirst(lifetimes, [&](size_t i, std::vector<size_t>& neighbours) {
    std::ranges::sort(neighbours, {}, [&](size_t other) { return plan.places[other].offset; });
    int64_t offset = 0;
    for (const size_t other : neighbours) {
      if (offset + size_of(i) <= plan.places[other].offset) break;
      offset = std::max(offset, plan.places[other].offset + size_of(other));
    }
    plan.places[i].offset = offset;
    plan.blocks[0] = std::max(plan.blocks[0], SumOfBytes(offset, size_of(i)));
  });
  return plan;
}

MemoryPlan PlanBlocks(const std::vector<Lifetime>& lifetimes) {
  MemoryPlan plan = {{}, std::vector<MemoryPlan::Place>(lifetimes.size())};
  PlaceLargestFirst(lifetimes, [&](size_t i, const std::vector<size_t>& neighbours) {
    std::set<size_t> taken;
    for (const size_t other : neighbours) taken.insert(plan.places[other].block);
    size_t block = 0;
    while (taken.contains(block)) ++block;
    if (block == plan.blocks.size()) plan.blocks.push_back(lifetimes[i].bytes);
    plan.places[i].block = block;
  });
  return plan;
}

int64_t LivePeak(const std::vector<Lifetime>& lifetimes) {
  std::vector<int64_t> change(CountSteps(lifetimes) + 1);
  for (const auto& [bytes, first, last] : lifetimes) {
    change[first] += bytes;
    change[last + 1] -= bytes;
  }
  std::partial_sum(change.begin(), change.end(), change.begin());
  return std::ranges::max(change);
}

}  // namespace codegen
