#pragma once

// A contraction seen as a batch of matrix products.

#include <optional>
#include <vector>

#include "ir/substitute.h"
#include "transform/lower/host.h"
#include "transform/rewrite/nest.h"
#include "transform/schedule/access_pattern.h"

namespace codegen {

// Loops that count as one, the first outermost.
struct JoinedLoops {
  std::vector<Axis> axes;

  Expr Size() const;
  // The loops' indices at a position from 0 to Size().
  Substitution At(const Expr& position) const;
  bool AreUsedBy(const Expr& expr) const;
};

struct Product {
  // A largest part of a term that reads memory and is the same across columns, or across rows.
  struct Operand {
    Var name;
    Expr value;
  };

  JoinedLoops batch;
  JoinedLoops rows;
  // The results are stored densely along these.
  JoinedLoops columns;
  std::vector<Operand> row_operands;
  std::vector<Operand> column_operands;
  // Its body is empty, its values name the operands, and the host can evaluate its bounds.
  Fold fold;
  // The rest of the nest's body, which uses the fold's results.
  Stmt epilogue;

  static std::optional<Product> Of(const Nest& nest, const Contraction& contraction,
                                   HostMutator& host);
};

// How evaluating `value` walks memory along `axes`.
AccessPattern PatternOf(const Expr& value, const std::vector<Axis>& axes, Analyzer& analyzer);
// Whether some access takes that step along `var`.
bool HasStep(const AccessPattern& pattern, const Var& var, Step step);

}  // namespace codegen
