#pragma once

// An entry point is a launch plan turned into code. Its logic is IR, so that C and LLVM only spell
// the few things that IR cannot: descriptors, checked arithmetic, launches and returns.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/codegen/backend.h"
#include "runtime/plan/plan.h"

namespace codegen {

// X(enumerator, name in C, meaning). Compiled programs depend on the order.
#define CODEGEN_AOT_STATUSES(X)                                                           \
  X(kOk, "CG_OK", "")                                                                     \
  X(kBadType, "CG_BAD_TYPE", "A tensor is missing, or has another type or rank.")         \
  X(kBadShape, "CG_BAD_SHAPE", "An extent is negative, or is not the declared one.")      \
  X(kBadLayout, "CG_BAD_LAYOUT", "Strides or padding are not what the function needs.")   \
  X(kBadPointer, "CG_BAD_POINTER", "Data is null, or is not aligned to its elements.")    \
  X(kOverlap, "CG_OVERLAP", "An output or the workspace shares memory with an argument.") \
  X(kPrecondition, "CG_PRECONDITION", "A `where` clause does not hold.")                  \
  X(kTooLarge, "CG_TOO_LARGE", "A size overflows 64 bits.")                               \
  X(kNeedsWorkspace, "CG_NEEDS_WORKSPACE", "Call again with workspace_needed bytes.")     \
  X(kFault, "CG_FAULT", "An index was out of range, or the function raised a fault.")

enum class AotStatus : uint8_t {
#define CODEGEN_ENUMERATOR(id, name, meaning) id,
  CODEGEN_AOT_STATUSES(CODEGEN_ENUMERATOR)
#undef CODEGEN_ENUMERATOR
};

// A value of the caller's.
struct EntryField {
  enum Kind : uint8_t {
    kScalar,
    // Whether the descriptor is there, and has the declared type and rank, and a shape.
    kIsDeclaredKind,
    kData,  // As a u64, like kWorkspace.
    kExtent,
    kHasStrides,
    kStride,
    kWorkspace,
    kWorkspaceBytes,
    kWorkspaceNeeded,  // The only one that is written.
    kThreads,          // At least 1.
  };

  Kind kind = kScalar;
  size_t parameter = 0;
  size_t dimension = 0;
};

struct Entry {
  // The operands of a launch: the tasks, the bytes from one thread's scratch memory to the next's,
  // then for each kernel parameter a scalar's value or an offset into the workspace.
  static constexpr size_t kTasks = 0;
  static constexpr size_t kScratchStride = 1;
  static constexpr size_t kFirstArgument = 2;

  const FunctionPlan* plan = nullptr;
  // Identifiers of C and C++.
  std::string name;
  std::vector<std::string> parameter_names;

  // Legal scalar code with 64-bit indices. A fault returns the status of its message.
  Stmt body;
  std::map<std::string, AotStatus> statuses;
  // Variables that the body uses and does not allocate.
  std::map<Buffer, EntryField> fields;
  // A call of one of these is add, sub or mul, and sets the bool `overflow` if it overflows.
  std::map<Helper, Op> checked;
  Buffer overflow;
  // A store to the u32 `fault` of a call of one of these is a launch, with `fault` as its status.
  std::map<Helper, const KernelCall*> launches;
  Buffer fault;
  bool uses_workspace = false;

  // Null unless `store` is a launch.
  const KernelCall* LaunchOf(const StoreNode& store) const;
};

// A module to print. Its entries point into the plan that they were made of.
struct AotModule {
  std::vector<Entry> entries;
  std::vector<Kernel> kernels;

  // The most parameters of any kernel, and at least 1.
  size_t MaxKernelParameters() const;
};

// The type in which a caller passes a scalar: the bits of an f16 or a bf16, and i64 for an index.
DataType PassedType(DataType type);
// The value of cg_tensor::type.
int TypeNumber(DataType type);
// The positions of a kernel's scratch parameters, which are consecutive.
std::pair<size_t, size_t> ScratchParameters(const KernelSignature& signature);
// "f32[n, c]".
std::string DeclaredType(const Parameter& parameter);

}  // namespace codegen
