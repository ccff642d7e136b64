#include <fmt/core.h>

#include <map>

#include "codegen/codegen/codegen_c.h"

namespace codegen {
namespace {

Precedence PrecedenceOf(std::string_view op) {
  using enum Precedence;
  static const std::map<std::string_view, Precedence> kOperators = {
      {"*", kMultiplicative}, {"/", kMultiplicative}, {"%", kMultiplicative}, {"+", kAdditive},
      {"-", kAdditive},       {"<<", kShift},         {">>", kShift},         {"<", kRelational},
      {"<=", kRelational},    {">", kRelational},     {">=", kRelational},    {"==", kEquality},
      {"!=", kEquality},      {"&", kBitAnd},         {"^", kBitXor},         {"|", kBitOr},
      {"&&", kLogicalAnd},    {"||", kLogicalOr}};
  const auto found = kOperators.find(op);
  if (found == kOperators.end()) throw InternalError(fmt::format("no operator '{}'", op));
  return found->second;
}

// Parentheses that the grammar does not need, but that readers and -Wparentheses do.
bool IsConfusing(Precedence outer, const Code& operand) {
  using enum Precedence;
  const Precedence inner = operand.precedence;
  switch (outer) {
    case kLogicalOr:
      return inner == kLogicalAnd;
    case kBitOr:
    case kBitXor:
    case kBitAnd:
    case kShift:
      return inner != outer && inner < kUnary;
    case kEquality:
    case kRelational:
      return inner == kEquality || inner == kRelational || operand.text.starts_with('!');
    default:
      return false;
  }
}

}  // namespace

std::string Code::At(Precedence context) const {
  return precedence < context ? "(" + text + ")" : text;
}

Code Code::Call(DataType type, std::string_view function, const std::vector<Code>& args) {
  std::string text = std::string(function) + "(";
  for (const Code& arg : args) {
    if (&arg != args.data()) text += ", ";
    text += arg.text;
  }
  return {type, std::move(text) + ")"};
}

Code Code::Unary(DataType type, std::string_view prefix, const Code& operand) {
  const bool would_decrement = prefix.ends_with('-') && operand.text.starts_with('-');
  const Precedence context = would_decrement ? Precedence::kPrimary : Precedence::kUnary;
  return {type, std::string(prefix) + operand.At(context), Precedence::kUnary};
}

Code Code::Binary(DataType type, Code left, std::string_view op, const Code& right) {
  const Precedence level = PrecedenceOf(op);
  const bool is_associative = level <= Precedence::kLogicalAnd;
  const bool wrap_left = left.precedence < level || IsConfusing(level, left);
  const bool wrap_right = right.precedence < level || IsConfusing(level, right) ||
                          (right.precedence == level && !is_associative);
  std::string text = wrap_left ? "(" + left.text + ")" : std::move(left.text);
  text +=
      wrap_right ? fmt::format(" {} ({})", op, right.text) : fmt::format(" {} {}", op, right.text);
  return {type, std::move(text), level};
}

Code Code::Conditional(const Code& condition, const Code& then_value, const Code& else_value) {
  return {then_value.type,
          fmt::format("{} ? {} : {}", condition.At(Precedence::kLogicalOr),
                      then_value.At(Precedence::kLogicalOr), else_value.text),
          Precedence::kConditional};
}

}  // namespace codegen
