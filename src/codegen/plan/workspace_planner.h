#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "codegen/ir/nodes.h"

namespace codegen {

// Follows the host code of a function, and lets buffers of one shape that are never live together
// share a workspace buffer.
class WorkspacePlanner {
 public:
  // Returns the allocation's number.
  int32_t Allocate(const Buffer& buffer);
  // The launch that comes next uses an allocation.
  void Use(int32_t allocation);
  void EndLaunch() { ++now_; }
  void EnterLoop();
  void LeaveLoop();

  // Returns each allocation's position in `names`, to which it adds the workspace buffers.
  std::vector<int32_t> Assign(std::vector<std::string>& names) const;

 private:
  // Time counts launches in the order of the text.
  struct Allocation {
    Buffer buffer;
    size_t loop_depth;
    int first = -1;
    int last = -1;
  };
  struct Loop {
    int begin;
    // Made outside this loop and used in it, so live throughout.
    std::vector<int32_t> carried = {};
  };

  int now_ = 0;
  std::vector<Allocation> allocations_;
  std::vector<Loop> loops_;
};

}  // namespace codegen
