#pragma once

// Turns a Kernel node into a Kernel: a closed piece of IR with parameters and a grid.

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "codegen/codegen/backend.h"
#include "codegen/ir/nodes.h"

namespace codegen {

// The number of each host buffer's memory. A view has the number of its base.
using MemoryNumbers = std::unordered_map<const BufferNode*, int32_t>;

struct KernelContext {
  const Target& target;
  int index_bits;
  const MemoryNumbers& memories;
  // The code that a kernel stores to raise a fault.
  std::function<uint32_t(const FaultNode&)> fault_code;
};

// What the host passes for one parameter, as in CallArgument.
struct HostArgument {
  int32_t memory = -1;
  Expr value = {};
  Expr image_width = {};
};

struct KernelInterface {
  Kernel kernel;
  std::array<Expr, 3> groups;
  std::vector<HostArgument> arguments;
};

// The host's expressions may use variables that `node` defines with a `let`.
KernelInterface ExtractKernel(const KernelNode& node, std::string name,
                              const KernelContext& context);

}  // namespace codegen
