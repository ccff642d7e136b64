#pragma once

#include <string>

#include "codegen/ir/text.h"

namespace codegen {

// The message of the SourceError that `action` throws.
inline std::string RefusalOf(const auto& action) {
  try {
    action();
  } catch (const SourceError& error) {
    return error.what();
  }
  return "(accepted)";
}

inline std::string RefusalOfText(const std::string& text) {
  return RefusalOf([&] { Parse(text); });
}

}  // namespace codegen
