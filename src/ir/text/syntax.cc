#include "ir/text/syntax.h"

#include <fmt/core.h>

#include <algorithm>

namespace codegen::text {
namespace {

constexpr BinaryOperator kOperators[] = {
    {"||", Precedence::kOr, std::nullopt},    {"&&", Precedence::kAnd, std::nullopt},
    {"==", Precedence::kComparison, Op::kEq}, {"!=", Precedence::kComparison, Op::kNe},
    {"<", Precedence::kComparison, Op::kLt},  {"<=", Precedence::kComparison, Op::kLe},
    {">", Precedence::kComparison, Op::kGt},  {">=", Precedence::kComparison, Op::kGe},
    {"|", Precedence::kBitOr, Op::kOr},       {"^", Precedence::kBitXor, Op::kXor},
    {"&", Precedence::kBitAnd, Op::kAnd},     {"<<", Precedence::kShift, Op::kShl},
    {">>", Precedence::kShift, Op::kShr},     {"+", Precedence::kSum, Op::kAdd},
    {"-", Precedence::kSum, Op::kSub},        {"*", Precedence::kProduct, Op::kMul},
    {"/", Precedence::kProduct, Op::kDiv},    {"%", Precedence::kProduct, Op::kMod},
};

constexpr std::string_view kReserved[] = {"barrier", "else", "exact", "false", "for",
                                          "if",      "inf",  "let",   "nan",   "parallel",
                                          "reduce",  "true", "where", "while"};
constexpr std::string_view kSpecialForms[] = {"bitcast", "broadcast", "concat", "extract",
                                              "inexact", "ramp",      "shuffle"};

bool Has(std::span<const std::string_view> words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

}  // namespace

const BinaryOperator* FindOperator(std::string_view text) {
  for (const BinaryOperator& entry : kOperators) {
    if (entry.text == text) return &entry;
  }
  return nullptr;
}

const BinaryOperator* FindOperator(Op op) {
  for (const BinaryOperator& entry : kOperators) {
    if (entry.op == op) return &entry;
  }
  return nullptr;
}

bool IsReserved(std::string_view word) { return Has(kReserved, word); }

bool IsBuiltinFunction(std::string_view word) {
  return Has(kSpecialForms, word) || OpFromName(word) || Lookup(kCombiners, word) ||
         DataType::FromString(word);
}

std::string Quote(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) {
    if (c == quote || c == '\\') {
      quoted += {'\\', c};
    } else if (c == '\n') {
      quoted += "\\n";
    } else if (static_cast<unsigned char>(c) < ' ') {
      quoted += fmt::format("\\x{:02x}", static_cast<int>(c));
    } else {
      quoted += c;
    }
  }
  return quoted + quote;
}

std::string SpellName(std::string_view name) {
  const bool is_plain = !name.empty() && IsNameStart(name[0]) &&
                        std::all_of(name.begin(), name.end(), IsNamePart) && !IsReserved(name);
  return is_plain ? std::string(name) : Quote(name, '`');
}

const ReduceNode* AsReduceExpr(const Expr& expr) {
  const auto* block = expr.As<BlockExprNode>();
  if (block == nullptr) return nullptr;
  // The text has one spelling for this and for the reduce that the `let` names.
  if (const auto* let = block->body.As<LetNode>()) {
    return let->var.SameAs(block->value) ? AsReduceExpr(let->value) : nullptr;
  }
  const auto* reduce = block->body.As<ReduceNode>();
  if (reduce == nullptr || reduce->fold.results.size() != 1) return nullptr;
  return reduce->fold.results[0].SameAs(block->value) ? reduce : nullptr;
}

}  // namespace codegen::text
