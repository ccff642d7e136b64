#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codegen/ops/elementwise.h"

namespace codegen::ops {

// A parameter of an elementwise kernel.
struct Operand {
  enum class Role : uint8_t { kInput, kNumber, kOutput };

  Role role{};
  std::string name;
  DataType type;
  // The variable that stands for an input or a number, or what an output is given.
  Expr value;
  // Only an input has its own.
  std::vector<Extent> shape = {};
  Format format = Format::kNCHW;
  std::optional<SurfaceOptions> surface = {};
};

// The function whose parameters these are.
LoweredFunc GenerateElementwise(const std::string& name, const std::vector<Operand>& operands);

}  // namespace codegen::ops
