#pragma once

// A function compiled for the interpreter's register machine. A register holds one lane, so a
// vector takes several in a row. It points into the function, which must outlive it.

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "codegen/ir/nodes.h"
#include "interp/values/value.h"

namespace codegen::interp {

// Constants, parameters and the operands of helpers have negative numbers.
using Register = int32_t;

enum class Opcode : uint8_t {
  // `result` from the operands `a`, `b` and `c`, which have `type`.
  kMove,
  kIntegerOp,
  kFloatOp,
  kFma,
  kSelect,
  kAny,
  kCast,
  kBitcast,
  kRamp,
  kBroadcast,

  // A variable that lives in registers: the value's, then one for its depth in uncertain branches.
  kDeclare,
  kDeclareUnwritten,
  kReadVariable,
  kAssign,

  // `site` is in Code::buffers.
  kAllocate,
  kView,
  kDescribe,
  // `site` is in Code::accesses.
  kLoad,
  kStore,
  kAtomic,

  // To `b`.
  kJump,
  // On `a`. The first side ends with a jump; the second runs from `b` to `c`. Both set `result`.
  kBranch,
  // Leaves for `b` unless `a` holds, and sets `result` if that is uncertain.
  kWhile,
  // `site` is in Code::loops.
  kLoopBegin,
  kLoopNext,
  kThreads,
  kBarrier,
  // If `a` is set, a loop's trip count was uncertain. `site` is in Code::effects.
  kForget,
  // `site` is in Code::helpers.
  kCall,
  // `site` is in Code::faults.
  kFault,

  // `site` is in Code::folds.
  kFoldBegin,
  kFoldAdd,
  kFoldResult,
};

struct Instruction {
  Opcode opcode;
  Op op = {};
  bool exact = false;
  // kBranch: whether a side has a barrier, and so cannot be tried out.
  bool waits = false;
  // With the lanes to work on.
  DataType type = {};
  DataType result_type = {};
  Register result = 0;
  int32_t a = 0;
  int32_t b = 0;
  int32_t c = 0;
  int32_t site = 0;
};

struct CodeRange {
  int begin = 0;
  int end = 0;
};

// A buffer's registers hold its Allocation, then its extents, then those and the strides of its
// physical dimensions.
struct BufferSite {
  const BufferNode* node = nullptr;
  Register base = 0;
  int rank = 0;
  int physical_rank = 0;
  int cell_bytes = 1;
  bool is_view = false;
  // Maps the registers from `logical` on to those from `physical` on.
  std::optional<CodeRange> layout = {};
  Register logical = 0;
  Register physical = 0;

  Register extents() const { return base + 1; }
  Register physical_extents() const { return layout ? extents() + rank : extents(); }
  Register strides() const { return physical_extents() + physical_rank; }
};

struct AccessSite {
  struct Index {
    Register first;
    // 0 for a scalar, which serves every lane, and 1 for a vector.
    int step;
  };

  BufferSite buffer;
  std::vector<Index> indices;
  std::optional<Register> mask = {};
  AtomicOp atomic = {};
};

struct LoopSite {
  // The variable, then the end.
  Register counter = 0;
  // Set if a bound is uncertain.
  Register doubt = 0;
  CodeRange body = {};
  bool is_parallel = false;
  // The buffers that it writes, if it may skip iterations.
  std::vector<Register> sampled = {};
  // kThreads: a thread's own registers run from `counter` to here.
  Register registers_end = 0;
};

struct TypedRegister {
  Register first;
  DataType type;
};

// All that a loop may change.
struct Effects {
  std::vector<TypedRegister> values;
  std::vector<Register> buffers;
};

struct HelperSite {
  const HelperNode* node = nullptr;
  Register params = 0;
  Register results = 0;
  CodeRange body = {};
};

// Each tuple is in consecutive registers.
struct FoldSite {
  CombinerKind kind{};
  bool is_scan = false;
  // Of each register of a tuple.
  std::vector<DataType> types = {};
  Register identity = 0;
  Register values = 0;
  Register results = 0;
  int helper = 0;
};

struct Code {
  std::vector<Instruction> instructions;
  // One for each instruction.
  std::vector<const SourceLocation*> locations;
  CodeRange main;
  // The first is register -1.
  std::vector<Value> statics;
  int register_count = 0;

  std::vector<BufferSite> buffers;
  std::vector<AccessSite> accesses;
  std::vector<LoopSite> loops;
  std::vector<Effects> effects;
  std::vector<HelperSite> helpers;
  std::vector<FoldSite> folds;
  std::vector<const FaultNode*> faults;

  // Where the caller puts each parameter and each symbol, and finds each of the extra results.
  std::vector<Register> params;
  std::vector<Register> symbols;
  std::vector<Register> results;
  // For each parameter, the size of the narrowest access to it.
  std::vector<int> cell_bytes;
};

struct CompileOptions {
  bool tracks_bounds = false;
  bool samples = false;
  // Scalars to evaluate after the body.
  std::vector<Expr> results = {};
};

Code Compile(const LoweredFunc& func, const CompileOptions& options);

}  // namespace codegen::interp
