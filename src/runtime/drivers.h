#pragma once

#include <string>

namespace codegen {

bool HasDriver(const std::string& backend);

// Generated: calls the functions that the build lists in this library's CODEGEN_BUILTINS.
void RegisterBuiltinDrivers();

}  // namespace codegen
