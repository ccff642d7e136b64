#include "codegen/printer/names.h"

#include <algorithm>
#include <utility>

#include "codegen/ir/op.h"
#include "codegen/support/data_type.h"

namespace codegen {
namespace {

constexpr size_t kMaxStemLength = 48;

constexpr std::string_view kKeywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
    "char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit continue decltype default defined delete do double dynamic_cast else enum errno "
    "explicit export extern fabs fabsf false float for friend goto i386 if inline int linux long "
    "main memcpy mips mutable namespace new noexcept not not_eq nullptr offsetof operator or or_eq "
    "powerpc private protected ptrdiff_t public register reinterpret_cast requires restrict return "
    "rint rintf short signed size_t sizeof sparc static static_assert static_cast struct sun "
    "switch "
    "template this thread_local throw true try typedef typeid typename typeof typeof_unqual union "
    "unix unsigned using virtual void volatile wchar_t while xor xor_eq";

// These do not follow the locale, as <cctype> does.
bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsLower(char c) { return c >= 'a' && c <= 'z'; }
bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }

bool IsKeyword(std::string_view name) {
  static const std::unordered_set<std::string_view> kSet = [] {
    std::unordered_set<std::string_view> words;
    for (size_t start = 0; start < kKeywords.size();) {
      const size_t end = std::min(kKeywords.find(' ', start), kKeywords.size());
      words.insert(kKeywords.substr(start, end - start));
      start = end + 1;
    }
    return words;
  }();
  return kSet.contains(name);
}

bool LooksLikeMacro(std::string_view name) {
  return name.size() > 2 && !name.ends_with('_') && std::ranges::none_of(name, IsLower);
}

bool IsMathFunction(std::string_view name) {
  return OpFromName(name) || (name.ends_with('f') && OpFromName(name.substr(0, name.size() - 1)));
}

bool IsTypeName(std::string_view name) {
  if (name.ends_with("_t")) return name.starts_with("int") || name.starts_with("uint");
  const auto type = DataType::FromString(name);
  return type && type->is_vector();
}

// Leading and doubled underscores belong to the implementation, in C++ and in GLSL.
std::string Sanitize(std::string_view hint) {
  std::string name;
  for (const char c : hint.substr(0, kMaxStemLength)) {
    if (IsDigit(c) || IsLower(c) || IsUpper(c)) {
      name += c;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return name.empty() || IsDigit(name[0]) ? "v" + name : name;
}

}  // namespace

bool IsReservedInC(std::string_view name) {
  return IsKeyword(name) || name.starts_with("cg_") || LooksLikeMacro(name) ||
         IsMathFunction(name) || IsTypeName(name);
}

std::string NameTable::Take(std::string_view hint) {
  std::string stem = Sanitize(hint);
  std::string name = is_reserved_(stem) ? stem + "_" : stem;
  if (!is_reserved_(name) && TryTake(name, stem, last_number_[stem])) return name;
  if (is_reserved_(stem + "_1")) return Take("v_" + stem);
  for (int number = last_number_[stem] + 1;; ++number) {
    name = stem + "_" + std::to_string(number);
    if (!is_reserved_(name) && TryTake(name, stem, number)) return name;
  }
}

bool NameTable::TryTake(const std::string& name, const std::string& stem, int number) {
  if (!in_use_.insert(name).second) return false;
  taken_.push_back({name, stem, std::exchange(last_number_[stem], number)});
  return true;
}

void NameTable::LeaveScope() {
  for (; taken_.size() > scopes_.back(); taken_.pop_back()) {
    in_use_.erase(taken_.back().name);
    last_number_[taken_.back().stem] = taken_.back().previous_number;
  }
  scopes_.pop_back();
}

}  // namespace codegen
