#pragma once

// A carrier is the buffer through which a kernel really reaches some memory. Its element type is
// one that the Target has there, and the bytes are those of the buffers that it stands for.

#include <unordered_map>
#include <vector>

#include "codegen/ir/nodes.h"
#include "codegen/target/target.h"

namespace codegen::legalize {

struct Carrier {
  Buffer buffer;
  // Whether no other invocation can touch it.
  bool is_exclusive = false;
  // Whether the kernel writes it.
  bool is_written = false;
};

struct CarrierPlan {
  // For each buffer that the kernel allocates or accesses.
  std::unordered_map<Buffer, Carrier> carriers;
  // The views of the host's buffers, which replace all of the kernel's views.
  std::vector<Stmt> views;
};

CarrierPlan PlanCarriers(const KernelNode& kernel, const Target& target, int index_bits);

bool HasAtomic(const Target& target, AtomicOp op, DataType type);

}  // namespace codegen::legalize
