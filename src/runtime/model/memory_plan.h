#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace codegen {

// A tensor that is needed from step `first` to step `last`, both included.
struct Lifetime {
  int64_t bytes = 0;
  size_t first = 0;
  size_t last = 0;
};

struct MemoryPlan {
  struct Place {
    size_t block = 0;
    int64_t offset = 0;
  };

  // The bytes of each allocation.
  std::vector<int64_t> blocks;
  // For each lifetime.
  std::vector<Place> places;

  int64_t bytes() const;
};

// All in one block, at multiples of `alignment`.
MemoryPlan PlanArena(const std::vector<Lifetime>& lifetimes, int64_t alignment);
// For a device that cannot divide an allocation: each block holds one tensor at a time.
MemoryPlan PlanBlocks(const std::vector<Lifetime>& lifetimes);
int64_t LivePeak(const std::vector<Lifetime>& lifetimes);

}  // namespace codegen
