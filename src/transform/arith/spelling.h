#pragma once

#include "transform/arith/algebra.h"

namespace codegen::arith {

enum class Names : uint8_t { kIgnore, kUse };

// A polynomial of indices as an expression with that many lanes, factored and with outer variables
// first. With Names::kUse an atom is spelled as the variable that is defined as it, if there is
// one.
Expr Spell(const Algebra& algebra, const Poly& poly, int lanes = 1, Names names = Names::kIgnore);

// Whether a polynomial has no vector in it.
bool IsScalar(const Algebra& algebra, const Poly& poly);

}  // namespace codegen::arith
