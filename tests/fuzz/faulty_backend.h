#pragma once

// A backend that is right, but for one planted fault in its printer or in a pass of its own.

#include <memory>
#include <string>

#include "codegen/codegen/codegen_c.h"

namespace codegen {

// Registers the backend if need be. Its pass "planted-after-X" makes the fault if X is `after`;
// with no `after`, its printer does.
std::string FaultyTarget(const std::string& fault, const std::string& after = "");

std::unique_ptr<CodeGenC> MakeFaultyPrinter(const Target& target, const std::string& fault);
LoweredFunc RunFaultyPass(const LoweredFunc& func, const std::string& fault);

}  // namespace codegen
