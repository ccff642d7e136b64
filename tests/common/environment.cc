#include "common/environment.h"

#include <cstdlib>

namespace codegen {

std::filesystem::path SourceDir() {
  const char* moved = std::getenv("CODEGEN_SOURCE_DIR");
  return moved != nullptr ? moved : CODEGEN_SOURCE_DIR;
}

std::filesystem::path BinaryDir() { return CODEGEN_BINARY_DIR; }

bool IsFullRun() { return std::getenv("CODEGEN_TEST_FULL") != nullptr; }

}  // namespace codegen
