// The instructions that work on registers alone.

#include <fmt/core.h>

#include <algorithm>

#include "interp/machine/machine.h"

namespace codegen::interp {
namespace {

// The origin of a variable's poison until something reads it.
constexpr int32_t kNotYetRead = -1;

}  // namespace

void Machine::FailOverflow(int pc, Op op, const Value& a, const Value& b) const {
  Fail(Kind::kIndexOverflow, pc,
       InfoOf(op).operands == 1
           ? fmt::format("the index {}({}) overflows", InfoOf(op).name, a.index())
           : fmt::format("the index {}({}, {}) overflows", InfoOf(op).name, a.index(), b.index()));
}

void Machine::Compute(int pc, const Instruction& instruction) {
  const DataType type = instruction.type.element();
  const Value* a = registers_ + instruction.a;
  const Value* b = registers_ + instruction.b;
  const Value* c = registers_ + instruction.c;
  Value* result = registers_ + instruction.result;
  for (int i = 0; i < instruction.type.lanes; ++i) {
    switch (instruction.opcode) {
      case Opcode::kFma:
        FusedMultiplyAdd(type, instruction.exact, a[i], b[i], c[i], freedom_, result[i]);
        break;
      case Opcode::kSelect:
        SelectOp(type, a[i], b[i], c[i], result[i]);
        break;
      case Opcode::kAny:
        ApplyInteger(pc, Op::kOr, type, Value(i == 0 ? a[0] : *result), a[i], *result);
        break;
      case Opcode::kCast:
        CastOp(type, instruction.result_type, a[i], freedom_, result[i]);
        break;
      case Opcode::kBitcast:
        BitcastOp(type, instruction.result_type, a[i], freedom_, result[i]);
        break;
      case Opcode::kRamp:
        if (i > 0) {
          ApplyInteger(pc, Op::kAdd, type, result[i - 1], *b, result[i]);
          break;
        }
        [[fallthrough]];
      default:
        result[i] = *a;
    }
  }
}

void Machine::Declare(const Instruction& instruction) {
  Value* variable = registers_ + instruction.result;
  if (instruction.opcode == Opcode::kDeclareUnwritten) {
    std::fill_n(variable, instruction.type.lanes,
                Value{.poison = Wrap(~uint64_t{0}, instruction.type), .origin = kNotYetRead});
  }
  variable[instruction.type.lanes].bits = doubt_depth_;
}

void Machine::ReadVariable(int pc, const Instruction& instruction) {
  for (int i = 0; i < instruction.type.lanes; ++i) {
    Value& result = registers_[instruction.result + i];
    result = registers_[instruction.a + i];
    if (result.origin == kNotYetRead) result.origin = pc;
  }
}

void Machine::Assign(const Instruction& instruction) {
  const int lanes = instruction.type.lanes;
  Value* variable = registers_ + instruction.result;
  const Value* value = registers_ + instruction.a;
  const auto born_at = static_cast<int>(variable[lanes].bits);
  for (int i = 0; i < lanes; ++i) {
    variable[i] = born_at == doubt_depth_ ? value[i]
                                          : MaybeOverwritten(variable[i], value[i],
                                                             instruction.type.element(), born_at);
  }
}

Value Machine::MaybeOverwritten(const Value& old, const Value& value, DataType type,
                                int born_at) const {
  const bool keeps_old = unlikely_depth_ > born_at && old.poison == 0;
  Value result = keeps_old ? old : value;
  AllowAlso(result, type, keeps_old ? value : old);
  return result;
}

}  // namespace codegen::interp
