#pragma once

// The spellings that the parser and the printer share.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "codegen/ir/nodes.h"

namespace codegen::text {

// From the loosest to the tightest.
enum class Precedence : uint8_t {
  kAny,
  kOr,
  kAnd,
  kComparison,
  kBitOr,
  kBitXor,
  kBitAnd,
  kShift,
  kSum,
  kProduct,
  kUnary,
  kPrimary,
};

constexpr Precedence Tighter(Precedence precedence) {
  return static_cast<Precedence>(static_cast<int>(precedence) + 1);
}

struct BinaryOperator {
  std::string_view text;
  Precedence precedence;
  std::optional<Op> op;  // None for `&&` and `||`.
};

// Null if there is no such operator.
const BinaryOperator* FindOperator(std::string_view text);
const BinaryOperator* FindOperator(Op op);

template <typename Enum>
struct Spelling {
  Enum value;
  std::string_view text;
};

inline constexpr Spelling<CombinerKind> kCombiners[] = {
    {CombinerKind::kAdd, "add"},       {CombinerKind::kMul, "mul"},
    {CombinerKind::kMin, "min"},       {CombinerKind::kMax, "max"},
    {CombinerKind::kAnd, "and"},       {CombinerKind::kOr, "or"},
    {CombinerKind::kXor, "xor"},       {CombinerKind::kArgMin, "argmin"},
    {CombinerKind::kArgMax, "argmax"},
};
inline constexpr Spelling<Binding> kLoopStyles[] = {{Binding::kUnrolled, "unrolled"},
                                                    {Binding::kVectorized, "vectorized"}};
// What follows `on`.
inline constexpr Spelling<Binding> kLoopPlaces[] = {
    {Binding::kGroupX, "group.x"},    {Binding::kGroupY, "group.y"},
    {Binding::kGroupZ, "group.z"},    {Binding::kThreadX, "thread.x"},
    {Binding::kThreadY, "thread.y"},  {Binding::kThreadZ, "thread.z"},
    {Binding::kSubgroup, "subgroup"},
};
inline constexpr Spelling<Scope> kScopes[] = {
    {Scope::kGlobal, "global"}, {Scope::kShared, "shared"}, {Scope::kPrivate, "private"}};
inline constexpr Spelling<Storage> kStorages[] = {{Storage::kTexture, "texture"},
                                                  {Storage::kImage, "image"}};
inline constexpr Spelling<Access> kAccesses[] = {{Access::kOut, "out"}, {Access::kInOut, "inout"}};
inline constexpr Spelling<AtomicOp> kAtomics[] = {
    {AtomicOp::kAdd, "add"}, {AtomicOp::kAnd, "and"}, {AtomicOp::kOr, "or"}};

// Empty for a value that the table leaves out, as it does defaults.
template <typename Enum>
std::string_view Spell(std::span<const Spelling<std::type_identity_t<Enum>>> table, Enum value) {
  for (const auto& entry : table) {
    if (entry.value == value) return entry.text;
  }
  return {};
}

template <typename Enum, size_t kSize>
std::optional<Enum> Lookup(const Spelling<Enum> (&table)[kSize], std::string_view text) {
  for (const auto& entry : table) {
    if (entry.text == text) return entry.value;
  }
  return std::nullopt;
}

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool IsNameStart(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}
constexpr bool IsNamePart(char c) { return IsNameStart(c) || IsDigit(c); }

// Words that are names only when quoted. The other keywords are keywords only in their places.
bool IsReserved(std::string_view word);
// Words that mean something already when they are called, or name a combiner.
bool IsBuiltinFunction(std::string_view word);

// `text` between two of `quote`, with escapes.
std::string Quote(std::string_view text, char quote);
// The name itself, or between backticks if it could be taken for something else.
std::string SpellName(std::string_view name);

// The reduce if `expr` is a block expression that only gives a reduce's one result, else null.
const ReduceNode* AsReduceExpr(const Expr& expr);

}  // namespace codegen::text
