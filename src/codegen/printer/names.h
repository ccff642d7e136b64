#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace codegen {

// A keyword of C or C++, or a name that a header, a compiler or generated code may use.
bool IsReservedInC(std::string_view name);

// Gives out distinct identifiers. None hides another that is in scope.
class NameTable {
 public:
  using IsReserved = std::function<bool(std::string_view)>;
  explicit NameTable(IsReserved is_reserved) : is_reserved_(std::move(is_reserved)) {}

  std::string Take(std::string_view hint);
  // Takes exactly `name`.
  void Claim(const std::string& name) { TryTake(name, name, 0); }

  void EnterScope() { scopes_.push_back(taken_.size()); }
  void LeaveScope();

 private:
  struct Taken {
    std::string name;
    std::string stem;
    int previous_number = 0;
  };

  bool TryTake(const std::string& name, const std::string& stem, int number);

  IsReserved is_reserved_;
  std::unordered_set<std::string> in_use_;
  // The highest suffix in use, so that a thousand `t`s do not take a million tries.
  std::unordered_map<std::string, int> last_number_;
  std::vector<Taken> taken_;
  std::vector<size_t> scopes_;
};

}  // namespace codegen
