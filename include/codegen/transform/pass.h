#pragma once

#include <functional>
#include <string>

#include "codegen/ir/nodes.h"
#include "codegen/target/target.h"
#include "codegen/transform/schedule.h"

namespace codegen {

struct PassContext {
  const Target& target;
  // The width of `index` inside kernels. With 32, a launch guard has made that safe.
  int index_bits = 64;
  Schedule schedule = {};
};

// Keeps a function's signature and meaning, so the interpreter can run what it returns.
struct Pass {
  std::string name;
  std::function<LoweredFunc(const LoweredFunc&, const PassContext&)> run;
};

using PassObserver = std::function<void(const std::string& pass, const LoweredFunc& result)>;

}  // namespace codegen
