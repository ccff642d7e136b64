#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "codegen/ir/make.h"
#include "ir/node_checks.h"
#include "ir/text/literal.h"
#include "ir/text/parser.h"

namespace codegen::text {
namespace {

bool IsNumber(const Token& token) {
  return token.kind == TokenKind::kNumber || token.text == "inf" || token.text == "nan";
}

Expr Concatenate(std::vector<Expr> values, const SourceLocation& at) {
  size_t count = 0;
  for (const Expr& value : values) count += value.type().lanes;
  std::vector<int> lanes(count);
  std::iota(lanes.begin(), lanes.end(), 0);
  return MakeShuffle(std::move(values), std::move(lanes), at);
}

}  // namespace

Operand Parser::ParseExpr() { return ParseBinary(Precedence::kAny); }

Operand Parser::ParseBinary(Precedence loosest) {
  const int outer_deepest = std::exchange(deepest_, depth_);
  const Descent descent(*this);
  Operand result = ParseOperators(ParseUnary(), loosest);
  deepest_ = std::max(deepest_, outer_deepest);
  return result;
}

Operand Parser::ParseOperators(Operand left, Precedence loosest) {
  bool has_compared = false;
  while (const BinaryOperator* binary = CurrentOperator()) {
    if (binary->precedence < loosest) break;
    if (binary->precedence == Precedence::kComparison && std::exchange(has_compared, true)) {
      lexer_.Fail("comparisons do not chain; join them with && or add parentheses");
    }
    const SourceLocation at = lexer_.Here();
    lexer_.Take();
    if (lexer_.At("=")) lexer_.Fail("there is no compound assignment; write `a = a + b`");
    ++deepest_;
    CheckLimits();
    Operand right = ParseBinary(Tighter(binary->precedence));
    left = ApplyOperator(*binary, std::move(left), std::move(right), at);
  }
  return left;
}

const BinaryOperator* Parser::CurrentOperator() const {
  const Token& token = lexer_.current();
  if (token.kind != TokenKind::kSymbol) return nullptr;
  // At the start of a line, `-x` begins a value and `- x` continues the line before.
  if (token.text == "-" && token.starts_line && !token.precedes_space) return nullptr;
  return FindOperator(token.text);
}

Operand Parser::ApplyOperator(const BinaryOperator& binary, Operand left, Operand right,
                              const SourceLocation& at) const {
  if (binary.op) return ApplyOp(*binary.op, {std::move(left), std::move(right)}, exact_, at);
  const Expr a = left.As(kBool);
  const Expr b = right.As(kBool);
  for (const Expr& side : {a, b}) {
    ExpectType(side, kBool, fmt::format("an operand of {}", binary.text), at);
  }
  return Operand(binary.precedence == Precedence::kAnd ? MakeIfExpr(a, b, MakeBool(false), at)
                                                       : MakeIfExpr(a, MakeBool(true), b, at));
}

Operand Parser::ParseUnary() {
  ++operands_;
  if (IsNumber(lexer_.current()) || (lexer_.At("-") && IsNumber(lexer_.next()))) {
    return ParseLiteral();
  }
  if (!lexer_.At("-") && !lexer_.At("!") && !lexer_.At("~")) return ParsePrimary();
  const Descent descent(*this);
  const SourceLocation at = lexer_.Here();
  const char sign = lexer_.Take().text[0];
  Operand operand = ParseUnary();
  if (sign == '!' && !operand.As(kBool).type().is_bool()) {
    throw SourceError(at, "! takes a bool; ~ inverts the bits of an integer");
  }
  return ApplyOp(sign == '-' ? Op::kNeg : Op::kNot, {std::move(operand)}, exact_, at);
}

Operand Parser::ParsePrimary() {
  if (lexer_.At("(")) return ParseParenthesized();
  if (AtCompound()) return ValueOf(ParseCompound());
  if (lexer_.At("reduce")) return ParseReduceExpr();
  if (lexer_.Accept("exact")) return ParseWithExactness(true);
  if (lexer_.At("true") || lexer_.At("false")) {
    return Operand(MakeBool(lexer_.Take().text == "true"));
  }
  if (!lexer_.current().is_name()) lexer_.FailExpecting("an expression");
  if (lexer_.next().text == "(" && !lexer_.next().starts_line) return ParseCall();
  return Operand(ParseReference());
}

Operand Parser::ParseParenthesized() {
  lexer_.Expect("(");
  Operand value = ParseExpr();
  lexer_.Expect(")");
  return value;
}

Operand Parser::ParseWithExactness(bool exact) {
  const bool was_exact = std::exchange(exact_, exact);
  Operand value = ParseParenthesized();
  exact_ = was_exact;
  return value;
}

Operand Parser::ParseLiteral() {
  const SourceLocation at = lexer_.Here();
  std::string text = lexer_.Accept("-") ? "-" : "";
  text += lexer_.Take().text;
  if (text.ends_with("nan") && !lexer_.current().starts_line && lexer_.Accept("(")) {
    if (lexer_.current().kind != TokenKind::kNumber) lexer_.FailExpecting("the bits of a NaN");
    text += fmt::format("({})", lexer_.Take().text);
    lexer_.Expect(")");
  }
  return {IsFloatLiteral(text) ? Needs::kFloat : Needs::kNumber,
          [text, at](DataType type) { return MakeLiteral(text, type, at); }};
}

Expr Parser::ParseReference() {
  const SourceLocation at = lexer_.Here();
  const Named named = Resolve(lexer_.ExpectName(), at);
  const bool is_indexed = !lexer_.current().starts_line && lexer_.Accept("[");
  if (named.var) {
    if (is_indexed) throw SourceError(at, "'" + named.var->name + "' is a value, not a buffer");
    return named.var;
  }
  std::vector<Expr> indices;
  Expr mask;
  if (is_indexed) {
    const Descent descent(*this);
    while (!lexer_.At("]") && !lexer_.At("where")) {
      indices.push_back(ParseExpr().As(kIndex));
      if (!lexer_.Accept(",")) break;
    }
    if (lexer_.Accept("where")) mask = ParseExpr().As(kBool);
    lexer_.Expect("]");
  }
  return MakeLoad(named.buffer, std::move(indices), mask, at);
}

Parser::Named Parser::Resolve(const std::string& name, const SourceLocation& at) {
  if (const Named* named = names_.Find(name)) return *named;
  if (!in_signature_) throw SourceError(at, fmt::format("unknown name '{}'", name));
  Var& symbol = undeclared_by_name_[name];
  if (!symbol) symbol = undeclared_.emplace_back(MakeVar(name, kIndex, at));
  return {symbol};
}

Operand Parser::ParseCall() {
  const Descent descent(*this);
  const SourceLocation at = lexer_.Here();
  const Token callee = lexer_.Take();
  // A quoted name keeps its backticks in `text`, so it matches nothing that is built in.
  const std::string_view word = callee.text;
  if (word == "inexact") return ParseWithExactness(false);
  lexer_.Expect("(");
  if (const auto op = OpFromName(word)) return ApplyOp(*op, ParseArguments(), exact_, at);
  if (const auto type = DataType::FromString(word); type || word == "bitcast") {
    return Operand(ParseConversion(type, at));
  }
  if (word == "shuffle") return ParseShuffle(at);
  if (word == "concat") {
    return Unify(ParseArguments(),
                 [at](std::vector<Expr> values) { return Concatenate(std::move(values), at); });
  }
  if (word == "ramp" || word == "broadcast" || word == "extract") return ParseLaneForm(word, at);
  return Operand(ParseHelperCall(callee.Value(), at));
}

std::vector<Operand> Parser::ParseArguments() {
  std::vector<Operand> arguments;
  ParseList(")", [&] { arguments.push_back(ParseExpr()); });
  return arguments;
}

Expr Parser::ParseHelperCall(const std::string& name, const SourceLocation& at) {
  const Helper helper = FindHelper(name, at);
  std::vector<Expr> args;
  for (const Operand& operand : ParseArguments()) {
    const size_t i = args.size();
    args.push_back(i < helper->params.size() ? operand.As(helper->params[i].type())
                                             : operand.Settle());
  }
  return MakeCall(exact_ ? exact_helpers_.Get(helper) : helper, std::move(args), at);
}

// The rest of `T(value)`, or without `cast_type` of `bitcast(T, value)`.
Expr Parser::ParseConversion(std::optional<DataType> cast_type, const SourceLocation& at) {
  const DataType type = cast_type ? *cast_type : ParseType();
  if (!cast_type) lexer_.Expect(",");
  const Operand value = ParseExpr();
  lexer_.Expect(")");
  return cast_type ? ApplyCast(type, value, at) : ApplyBitcast(type, value, at);
}

Operand Parser::ParseLaneForm(std::string_view form, const SourceLocation& at) {
  std::vector<Operand> operands;
  for (int i = form == "ramp" ? 2 : 1; i > 0; --i) {
    operands.push_back(ParseExpr());
    lexer_.Expect(",");
  }
  const int number = ParseLaneNumber();
  lexer_.Expect(")");
  const auto make = [form, number, at](const std::vector<Expr>& args) {
    if (form == "ramp") return MakeRamp(args[0], args[1], number, at);
    return form == "extract" ? MakeShuffle(args, {number}, at) : MakeBroadcast(args[0], number, at);
  };
  return Unify(std::move(operands), make, form == "ramp" ? Needs::kInteger : Needs::kNumber);
}

Operand Parser::ParseShuffle(const SourceLocation& at) {
  std::vector<Operand> operands;
  do {
    operands.push_back(ParseExpr());
    lexer_.Expect(",");
  } while (!lexer_.Accept("["));
  std::vector<int> lanes;
  ParseList("]", [&] { lanes.push_back(ParseLaneNumber()); });
  lexer_.Expect(")");
  return Unify(std::move(operands), [lanes, at](std::vector<Expr> values) {
    return MakeShuffle(std::move(values), lanes, at);
  });
}

int Parser::ParseLaneNumber() {
  if (lexer_.current().kind != TokenKind::kNumber) lexer_.FailExpecting("a number");
  const SourceLocation at = lexer_.Here();
  return static_cast<int>(MakeLiteral(lexer_.Take().text, kI32, at).As<IntImmNode>()->value);
}

}  // namespace codegen::text
