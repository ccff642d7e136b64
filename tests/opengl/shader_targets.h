#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "codegen/codegen/backend.h"
#include "common/targets.h"

namespace codegen {

// The opengl targets under test. Plain `opengl` prefers fragment shaders, so it brings along the
// target that uses none.
inline std::vector<std::string> ShaderTargets() {
  std::vector<std::string> targets = TestTargets("opengl");
  if (std::ranges::count(targets, "opengl") > std::ranges::count(targets, "opengl:stage=compute")) {
    targets.emplace_back("opengl:stage=compute");
  }
  return targets;
}

}  // namespace codegen
