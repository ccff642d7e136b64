#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "codegen/ir/nodes.h"

namespace codegen::text {

// What the type of an expression of literals has to be. A later one overrules an earlier one.
enum class Needs : uint8_t { kNumber, kInteger, kFloat };

// A parsed expression. One made of literals alone, such as `2 * 3`, waits for its context's type.
class Operand {
 public:
  // Makes the expression, given its scalar type.
  using Recipe = std::function<Expr(DataType)>;

  explicit Operand(Expr typed) : typed_(std::move(typed)) {}
  Operand(Needs needs, Recipe recipe);

  // Null while it waits for a type.
  const Expr& typed() const { return typed_; }
  Needs needs() const { return needs_; }

  // The expression where a `context` is wanted. A scalar is broadcast to it; any other mismatch is
  // left for the node's constructor to report.
  Expr As(DataType context) const;
  // The expression with no context: literals are index, or f32.
  Expr Settle() const;

 private:
  Expr typed_;
  Needs needs_ = Needs::kNumber;
  std::shared_ptr<const Recipe> recipe_;
};

// Applies `make` to operands that share an element type: that of the first which has one.
Operand Unify(std::vector<Operand> operands, std::function<Expr(std::vector<Expr>)> make,
              Needs needs = Needs::kNumber);

Operand ApplyOp(Op op, std::vector<Operand> operands, bool exact, const SourceLocation& at);
Operand ApplyIf(Expr condition, Operand a, Operand b, const SourceLocation& at);
Expr ApplyCast(DataType type, const Operand& value, const SourceLocation& at);
Expr ApplyBitcast(DataType type, const Operand& value, const SourceLocation& at);

}  // namespace codegen::text
