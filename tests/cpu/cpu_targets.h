#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "codegen/codegen/backend.h"
#include "common/targets.h"

namespace codegen {

// Those of c and llvm that are built and are under test.
inline std::vector<std::string> CpuBackends() {
  std::vector<std::string> names = BackendNames();
  std::erase_if(names, [](const std::string& name) {
    return (name != "c" && name != "llvm") || TestTargets(name).empty();
  });
  return names;
}

}  // namespace codegen
