#pragma once

// Checks that the constructors of expressions and of statements share.

#include <string_view>

#include "codegen/ir/nodes.h"

namespace codegen {

// Throws SourceError unless `value` exists and has `type`. `what` names it in the message.
void ExpectType(const Expr& value, DataType type, std::string_view what, const SourceLocation& at);

// Checks the indices and mask of an access, and returns the type of what it moves.
DataType AccessType(const Buffer& buffer, const std::vector<Expr>& indices, const Expr& mask,
                    const SourceLocation& at);

}  // namespace codegen
