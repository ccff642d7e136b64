#pragma once

#include <optional>

#include "codegen/codegen/backend.h"
#include "codegen/plan/flat_launch.h"

namespace codegen::opencl {

// The main path of a kernel in which each thread maps the vector at its own position, and no lane
// looks at another or at its own number. So the threads of a sub-group may trade lanes freely.
struct LanewiseMap {
  FlatLaunch launch;
  // Whether a thread takes this path.
  Expr condition;
  // A copy, with variables of its own.
  Stmt body;
  int lanes = 0;
};

std::optional<LanewiseMap> FindLanewiseMap(const Kernel& kernel, const Target& target);

}  // namespace codegen::opencl
