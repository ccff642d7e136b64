#pragma once

// A function's signature, worked out for particular sizes.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "codegen/ir/nodes.h"
#include "codegen/runtime/tensor.h"

namespace codegen::interp {

// The bits of symbols and scalar parameters, by name. One that is left out is zero.
using ScalarValues = std::map<std::string, uint64_t>;

// Evaluates integers and bools that use only the function's symbols and scalar parameters.
std::vector<int64_t> Evaluate(const LoweredFunc& func, const ScalarValues& scalars,
                              const std::vector<Expr>& exprs);

Shape DenseStrides(const Shape& shape);

struct BoundArguments {
  struct Buffer {
    // Null for an output that the caller left out.
    Tensor given;
    Shape shape;
    Shape strides;
  };

  ScalarValues scalars;
  // One for each parameter, and empty for a scalar.
  std::vector<Buffer> buffers;
};

// Throws Error, naming the argument, if it is missing or does not fit.
BoundArguments BindArguments(const LoweredFunc& func, const Arguments& arguments);

}  // namespace codegen::interp
