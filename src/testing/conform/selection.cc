#include "testing/conform/selection.h"

#include <fnmatch.h>

#include <algorithm>
#include <random>

namespace codegen {

std::vector<const conform::Case*> conform::SelectCases(const ConformOptions& options) {
  if (options.sample < 1) throw Error("the sample must be at least 1");
  // A fixed stride would keep meeting the same type.
  std::mt19937 random(1);
  std::vector<const Case*> selected;
  for (const Case& candidate : AllCases()) {
    const bool is_sampled = random() % options.sample == 0;
    const auto matches = [&](const std::string& filter) {
      return fnmatch(("*" + filter + "*").c_str(), candidate.name.c_str(), 0) == 0;
    };
    if (is_sampled && (options.filters.empty() || std::ranges::any_of(options.filters, matches))) {
      selected.push_back(&candidate);
    }
  }
  return selected;
}

std::vector<std::string> ConformanceCaseNames(const ConformOptions& options) {
  std::vector<std::string> names;
  for (const conform::Case* selected : conform::SelectCases(options))
    names.push_back(selected->name);
  return names;
}

}  // namespace codegen
