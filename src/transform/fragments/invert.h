#pragma once

#include <vector>

#include "ir/substitute.h"
#include "transform/analyzer.h"

namespace codegen {

// `index`, which is made of axes, equals `value`, which is not.
struct Equation {
  Expr index;
  Expr value;
};

// The one point of the axes at which some equations hold.
struct Inverse {
  // Definitions, in order, of the axes' variables and of others that they use.
  Substitution solutions;
  // Whether there is such a point, in terms of those definitions.
  std::vector<Expr> conditions;
  // What must be true of symbolic strides for the above to be right, if there are any points.
  std::vector<Expr> requirements;
  // Axes that the equations leave open. If there are any, the conditions are incomplete.
  std::vector<Var> unsolved;
};

// Solves sums in a mixed radix, with any offsets and signs, whose digits are axes or are quotients
// and remainders of such sums. No axis has bounds that depend on another.
Inverse Invert(const std::vector<Axis>& axes, const std::vector<Equation>& equations,
               Analyzer& analyzer);

}  // namespace codegen
