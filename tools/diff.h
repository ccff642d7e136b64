#pragma once

#include <string>

namespace codegen::cli {

struct LabelledText {
  std::string label;
  std::string text;
};

// A unified diff, or "" if the texts are equal.
std::string UnifiedDiff(const LabelledText& before, const LabelledText& after);

}  // namespace codegen::cli
