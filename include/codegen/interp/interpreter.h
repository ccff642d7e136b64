#pragma once

// The reference interpreter: the meaning of the IR at every stage of lowering.

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "codegen/ir/nodes.h"
#include "codegen/runtime/tensor.h"

namespace codegen {

// Something that a function did wrong while it ran, at the line that did it.
class InterpretError : public SourceError {
 public:
  enum class Kind : uint8_t {
    kOutOfRange,
    kFault,
    kUnwrittenRead,
    kRace,
    kDivergentBarrier,
    kIndexOverflow,
    kStepLimit,
  };

  InterpretError(Kind kind, SourceLocation location, std::string message)
      : SourceError(std::move(location), std::move(message)), kind_(kind) {}

  Kind kind() const { return kind_; }
  // Whether compiled code must raise an error too. Otherwise the run has no meaning at all.
  bool is_raised_by_targets() const { return kind_ == Kind::kOutOfRange || kind_ == Kind::kFault; }

 private:
  Kind kind_;
};

struct InterpretOptions {
  // Gives up after about this many operations. 0 is no limit.
  int64_t max_steps = 0;
};

// Runs `func` as a compiled Function would, and returns its `out` and `inout` tensors in order.
// Throws Error for a wrong argument, and InterpretError; either way no argument is changed.
std::vector<Tensor> Interpret(const LoweredFunc& func, const Arguments& arguments,
                              const InterpretOptions& options = {});

struct BoundOptions {
  // As Target::flushes_denormals.
  bool flushes_denormals = false;
  // A parallel loop that only writes outputs skips iterations, never its first or last two, to
  // stay near this many operations. 0 runs everything.
  int64_t sample_steps = 0;
  int64_t max_steps = 0;
  // Called after every million operations or so. What it throws ends the run.
  std::function<void()> poll = {};
};

// An output, and all that a target may give in its place. The tensors are dense, on the host.
struct BoundedTensor {
  std::string name;
  Tensor value;
  // Inclusive and of the value's type, with -0 below +0. Where only NaN will do, low is above high.
  Tensor low;
  Tensor high;
  // Of bools.
  Tensor may_be_nan;
};

struct Reference {
  std::vector<BoundedTensor> outputs;
  // Whether iterations were skipped. Their outputs may be anything.
  bool sampled = false;
  // Whether a value within its bounds would have led to an error, which a target may then raise.
  bool may_fail = false;
  // Whether BoundOptions::flushes_denormals widened any bound.
  bool depends_on_flushing = false;
};

// As Interpret, but it leaves every argument as it was.
Reference InterpretWithBounds(const LoweredFunc& func, const Arguments& arguments,
                              const BoundOptions& options = {});

}  // namespace codegen
