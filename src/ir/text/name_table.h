#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "ir/scoped_map.h"

namespace codegen::text {

// Gives each node a name that nothing else in scope has: its own, or that with a number.
class NameTable {
 public:
  // The names defined while the result lives are free again afterwards.
  [[nodiscard]] auto Enter() { return next_suffix_.Enter(); }

  const std::string& Define(const void* node, const std::string& wanted);
  // A node that was never defined, as in a fragment, keeps the name it gets here for good.
  const std::string& Use(const void* node, const std::string& wanted);
  bool Has(const void* node) const { return names_.contains(node); }

 private:
  bool IsTaken(const std::string& name) const;

  std::unordered_map<const void*, std::string> names_;
  // For each name in scope, the first suffix to try for a namesake.
  ScopedMap<std::string, int> next_suffix_;
  std::unordered_set<std::string> free_names_;
};

}  // namespace codegen::text
