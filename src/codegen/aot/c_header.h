#pragma once

#include <string>
#include <string_view>

#include "codegen/aot/entry.h"

namespace codegen {

// The header of a C file or an object. `target` goes into a comment.
std::string PrintHeader(const AotModule& module, std::string_view target);

// "cg_status f(const cg_tensor* x, float alpha, cg_context* context)".
std::string PrototypeOf(const Entry& entry);
// "CG_F32" and "CG_BAD_SHAPE".
std::string TypeConstant(DataType type);
std::string_view StatusConstant(AotStatus status);

}  // namespace codegen
