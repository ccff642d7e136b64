#pragma once

// Numbers as text. Both directions are exact to the bit, and neither depends on the locale.

#include <string>
#include <string_view>

#include "codegen/ir/nodes.h"

namespace codegen::text {

// A literal is an optional `-`, then decimal or hex digits, `inf`, `nan` or `nan(0xBITS)`.
bool IsFloatLiteral(std::string_view text);
// Throws SourceError if the scalar `type` cannot hold it.
Expr MakeLiteral(std::string_view text, DataType type, const SourceLocation& at);

// The shortest text that gives the scalar constant back in a context of its type.
std::string FormatLiteral(const Expr& constant);

}  // namespace codegen::text
