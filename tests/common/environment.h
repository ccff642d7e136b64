#pragma once

#include <filesystem>

namespace codegen {

// The checkout, or what CODEGEN_SOURCE_DIR names.
std::filesystem::path SourceDir();
std::filesystem::path BinaryDir();

// Whether the long sweeps of `./dev test --full` are wanted.
bool IsFullRun();

}  // namespace codegen
