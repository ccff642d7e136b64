#pragma once

// The library: helper functions that legalization calls for what a Target lacks.

#include <string>
#include <vector>

#include "codegen/ir/nodes.h"
#include "codegen/target/target.h"

namespace codegen::legalize {

// A call of the library's function `name`, made legal for `target` with the lanes of `args`. Equal
// requests share one helper.
Expr CallLibrary(const std::string& name, std::vector<Expr> args, const Target& target);

}  // namespace codegen::legalize
