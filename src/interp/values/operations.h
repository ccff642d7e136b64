#pragma once

// The IR's operations on one lane. `type` is that of the operands, and `result` is none of them.

#include "codegen/ir/op.h"
#include "interp/values/value.h"

namespace codegen::interp {

// The liberties that a target may take with floats.
struct Freedom {
  // Without this no value has a spread.
  bool tracked = false;
  bool flushes_denormals = false;
  // Inside a fold's own combiner, which a target calls in another order and so on other operands.
  bool reordered = false;
  // Set once flushing has widened a range.
  bool flushing_mattered = false;
};

// Operations with one operand get it twice. Returns false if an index overflows.
[[nodiscard]] bool IntegerOp(Op op, DataType type, const Value& a, const Value& b, Value& result);
void FloatOp(Op op, DataType type, bool exact, const Value& a, const Value& b, Freedom& freedom,
             Value& result);
void FusedMultiplyAdd(DataType type, bool exact, const Value& a, const Value& b, const Value& c,
                      Freedom& freedom, Value& result);
void SelectOp(DataType type, const Value& condition, const Value& a, const Value& b, Value& result);

void CastOp(DataType from, DataType to, const Value& a, Freedom& freedom, Value& result);
void BitcastOp(DataType from, DataType to, const Value& a, const Freedom& freedom, Value& result);

// Makes all of `result` poison if any of `operand` is.
inline void InheritPoison(Value& result, DataType type, const Value& operand) {
  if (operand.poison == 0) return;
  result.poison = Wrap(~uint64_t{0}, type);
  result.origin = operand.origin;
}

}  // namespace codegen::interp
