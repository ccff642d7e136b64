#pragma once

// What the schedules of contractions share, on any target.

#include <optional>
#include <vector>

#include "transform/schedule/access_pattern.h"

namespace codegen {

// Lets the columns run on through the loop outside them, where the result is contiguous across
// both and that loop also moves only the columns' operand. Returns the loop of the columns.
Var WidenColumns(Nest& nest, const Contraction& contraction, Analyzer& analyzer);

// The fold's tuple with the `let`s of its body written out. Nothing if the body holds other
// statements, or the result would be large.
std::optional<std::vector<Expr>> TermsOf(const Fold& fold);

}  // namespace codegen
