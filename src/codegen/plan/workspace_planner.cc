#include "codegen/plan/workspace_planner.h"

#include <algorithm>
#include <numeric>

#include "ir/analysis.h"

namespace codegen {
namespace {

// A device that holds memory as a texture would have to convert it for any other form.
bool SameForm(const BufferNode& a, const BufferNode& b) {
  return a.type == b.type && a.storage == b.storage &&
         Equal(a.physical_shape(), b.physical_shape());
}

}  // namespace

int32_t WorkspacePlanner::Allocate(const Buffer& buffer) {
  allocations_.push_back({buffer, loops_.size()});
  return static_cast<int32_t>(allocations_.size()) - 1;
}

void WorkspacePlanner::Use(int32_t allocation) {
  Allocation& used = allocations_[allocation];
  int since = now_;
  if (used.loop_depth < loops_.size()) {
    since = loops_[used.loop_depth].begin;
    loops_[used.loop_depth].carried.push_back(allocation);
  }
  if (used.first < 0) used.first = since;
  used.last = now_;
}

void WorkspacePlanner::EnterLoop() { loops_.push_back({now_}); }

void WorkspacePlanner::LeaveLoop() {
  for (const int32_t allocation : loops_.back().carried) allocations_[allocation].last = now_ - 1;
  loops_.pop_back();
}

std::vector<int32_t> WorkspacePlanner::Assign(std::vector<std::string>& names) const {
  std::vector<size_t> order(allocations_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return std::pair(allocations_[i].first, i); });

  std::vector<int32_t> positions(allocations_.size(), -1);
  std::vector<const Allocation*> holders;
  for (const size_t i : order) {
    const Allocation& allocation = allocations_[i];
    if (allocation.first < 0) continue;
    const auto vacant = std::ranges::find_if(holders, [&](const Allocation* holder) {
      return holder->last < allocation.first && SameForm(*holder->buffer, *allocation.buffer);
    });
    positions[i] = static_cast<int32_t>(vacant - holders.begin());
    if (vacant != holders.end()) {
      *vacant = &allocation;
    } else {
      holders.push_back(&allocation);
      names.push_back(allocation.buffer->name);
    }
  }
  return positions;
}

}  // namespace codegen
