#pragma once

#include <map>
#include <string>
#include <vector>

#include "codegen/ir/make.h"
#include "ops/operand.h"
#include "ops/placement.h"

namespace codegen::ops {

// The named sizes of an elementwise kernel, and the shape that its inputs broadcast to.
class Broadcast {
 public:
  // Declares the symbols and their preconditions. Throws Error if no sizes would broadcast.
  Broadcast(const std::vector<Operand>& operands, LoweredFunc& func);

  const Indices& shape() const { return shape_; }
  Indices ShapeOf(const Operand& input) const;
  // The element of `input` that goes with the result's at `position`.
  Indices Project(const Operand& input, const Indices& position) const;
  // The sizes that no tensor shows, so that the caller must pass them.
  const std::vector<Var>& arguments() const { return arguments_; }

 private:
  void Declare(const std::vector<Operand>& operands, LoweredFunc& func);
  Expr ValueOf(const Extent& extent) const;

  std::map<std::string, Var> sizes_;
  std::vector<Var> arguments_;
  Indices shape_;
};

}  // namespace codegen::ops
