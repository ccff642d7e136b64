#pragma once

#include <vector>

#include "codegen/codegen/backend.h"

namespace codegen {

// A load, store or atomic update that reaches a parameter of a kernel.
struct ParameterAccess {
  int parameter = 0;
  // The parameter's buffer, or a view of it.
  Buffer buffer;
  // Of consecutive, unmasked elements. Otherwise 1.
  int lanes = 1;
  bool writes = false;
  bool has_constant_index = false;
};

// In the order of the kernel's text.
std::vector<ParameterAccess> FindParameterAccesses(const Kernel& kernel);

}  // namespace codegen
