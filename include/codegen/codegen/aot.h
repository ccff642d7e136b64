#pragma once

#include <filesystem>
#include <string>

#include "codegen/codegen/build.h"

namespace codegen {

struct AotOptions {
  // `c` for C and `llvm` for an object, with their options. Empty for whichever fits the output.
  // Unless it names a processor, the code runs on every processor of its architecture.
  std::string target = {};
  // Starts the C name of each function.
  std::string prefix = {};
  BuildOptions build = {};
};

// Writes `output`, a .c or .o file that needs nothing of this library, and a .h file beside it.
// docs/aot.md describes them.
void BuildAheadOfTime(const Program& program, const std::filesystem::path& output,
                      const AotOptions& options = {});

}  // namespace codegen
