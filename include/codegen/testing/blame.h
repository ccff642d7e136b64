#pragma once

#include <cstdint>
#include <string>

#include "codegen/codegen/build.h"
#include "codegen/testing/check.h"

namespace codegen {

struct Blame {
  enum class Kind : uint8_t {
    // Every pass keeps the meaning, so a wrong result is the backend's or its driver's.
    kNoPass,
    kPass,
    // The run is too long to interpret after every pass.
    kUnknown,
  };

  Kind kind = Kind::kNoPass;
  // kPass: the first pass that throws, or whose result is ill-formed or has another meaning.
  std::string pass = {};
  std::string failure = {};
};

// Lowers the checker's function for `target`, and verifies and interprets it after each pass.
// Throws UnsupportedError if the target or the schedule refuses the function.
Blame FindBlame(Checker& checker, const Target& target, const BuildOptions& options = {});

}  // namespace codegen
