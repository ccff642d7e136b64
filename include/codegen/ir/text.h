#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "codegen/ir/nodes.h"

namespace codegen {

// Parses and verifies IR text. Throws SourceError; `file_name` is for its message.
Program Parse(std::string_view text, const std::string& file_name = "<text>");
Program ParseFile(const std::filesystem::path& path);

// Text that parses back to the same program, with the helpers that it uses.
std::string Print(const Program& program);
std::string Print(const LoweredFunc& func);
// Fragments, for messages and debugging.
std::string Print(const Stmt& stmt);
std::string Print(const Expr& expr);

// Throws SourceError if `func` breaks a rule of the IR or exceeds a limit.
void Verify(const LoweredFunc& func);

}  // namespace codegen
