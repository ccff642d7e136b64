#include "ir/text/operand.h"

#include <algorithm>
#include <utility>

#include "codegen/ir/make.h"

namespace codegen::text {
namespace {

std::vector<Expr> AllAs(const std::vector<Operand>& operands, DataType type) {
  std::vector<Expr> exprs;
  exprs.reserve(operands.size());
  for (const Operand& operand : operands) exprs.push_back(operand.As(type));
  return exprs;
}

Needs NeedsOf(OpDomain domain) {
  if (domain == OpDomain::kFloat) return Needs::kFloat;
  const bool is_general = domain == OpDomain::kAny || domain == OpDomain::kNumber;
  return is_general ? Needs::kNumber : Needs::kInteger;
}

}  // namespace

Operand::Operand(Needs needs, Recipe recipe)
    : needs_(needs), recipe_(std::make_shared<const Recipe>(std::move(recipe))) {}

Expr Operand::As(DataType context) const {
  Expr value = typed_ ? typed_ : (*recipe_)(context.element());
  if (value.type() != context.element()) return value;
  return MakeBroadcast(value, context.lanes, value->location);
}

Expr Operand::Settle() const {
  return typed_ ? typed_ : As(needs_ == Needs::kFloat ? kF32 : kIndex);
}

Operand Unify(std::vector<Operand> operands, std::function<Expr(std::vector<Expr>)> make,
              Needs needs) {
  for (const Operand& operand : operands) {
    if (operand.typed()) return Operand(make(AllAs(operands, operand.typed().type().element())));
    needs = std::max(needs, operand.needs());
  }
  return {needs, [operands = std::move(operands), make = std::move(make)](DataType type) {
            return make(AllAs(operands, type));
          }};
}

Operand ApplyOp(Op op, std::vector<Operand> operands, bool exact, const SourceLocation& at) {
  Expr condition;
  if (op == Op::kSelect && !operands.empty()) {
    condition = operands[0].As(kBool);
    operands.erase(operands.begin());
  }
  const auto make = [op, condition, exact, at](std::vector<Expr> args) {
    if (condition) args.insert(args.begin(), condition);
    return MakeOp(op, std::move(args), exact, at);
  };
  Operand result = Unify(std::move(operands), make, NeedsOf(InfoOf(op).domain));
  const bool gives_bool =
      IsComparison(op) || op == Op::kIsNan || op == Op::kIsInf || op == Op::kAny;
  return gives_bool ? Operand(result.Settle()) : result;
}

Operand ApplyIf(Expr condition, Operand a, Operand b, const SourceLocation& at) {
  return Unify({std::move(a), std::move(b)},
               [condition = std::move(condition), at](const std::vector<Expr>& sides) {
                 return MakeIfExpr(condition, Operand(sides[0]).As(sides[1].type()),
                                   Operand(sides[1]).As(sides[0].type()), at);
               });
}

Expr ApplyCast(DataType type, const Operand& value, const SourceLocation& at) {
  const Needs excluded = type.is_float() ? Needs::kInteger : Needs::kFloat;
  const bool is_context = !type.is_bool() && value.needs() != excluded;
  Expr result = MakeCast(type, is_context ? value.As(type.element()) : value.Settle(), at);
  return type.is_vector() ? MakeBroadcast(result, type.lanes, at) : result;
}

Expr ApplyBitcast(DataType type, const Operand& value, const SourceLocation& at) {
  const bool from_float = value.needs() == Needs::kFloat && type.bits > 8;
  const DataType context{from_float ? TypeCode::kFloat : TypeCode::kUInt, type.bits};
  Expr result = MakeBitcast(type, value.As(context), at);
  return type.is_vector() ? MakeBroadcast(result, type.lanes, at) : result;
}

}  // namespace codegen::text
