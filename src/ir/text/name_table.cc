#include "ir/text/name_table.h"

#include <fmt/core.h>

namespace codegen::text {

const std::string& NameTable::Define(const void* node, const std::string& wanted) {
  const int* known = next_suffix_.Find(wanted);
  int suffix = known != nullptr ? *known : 1;
  std::string name = wanted;
  while (IsTaken(name)) name = fmt::format("{}_{}", wanted, suffix++);
  if (name != wanted) next_suffix_.Set(name, 1);
  next_suffix_.Set(wanted, suffix);
  return names_[node] = name;
}

const std::string& NameTable::Use(const void* node, const std::string& wanted) {
  if (const auto found = names_.find(node); found != names_.end()) return found->second;
  const std::string& name = Define(node, wanted);
  free_names_.insert(name);
  return name;
}

bool NameTable::IsTaken(const std::string& name) const {
  return next_suffix_.Find(name) != nullptr || free_names_.contains(name);
}

}  // namespace codegen::text
