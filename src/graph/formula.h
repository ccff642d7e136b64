#pragma once

#include <functional>
#include <vector>

#include "codegen/ir/nodes.h"
#include "ir/analysis.h"

namespace codegen::graph {

// The element of a tensor at `axes`, as a tree. An axis of extent 1 does not appear in `value`.
struct Formula {
  std::vector<Axis> axes;
  Expr value;

  // A copy of the value with definitions of its own, at other indices.
  Expr At(const std::vector<Expr>& indices) const;
  bool has_reduce() const;
  // Whether a reduce has two operands that each move with an axis that the other ignores.
  bool is_contraction() const;
};

// The axes of a shape, and the indices that they give: 0 where the extent is 1.
std::vector<Axis> AxesOver(const std::vector<Expr>& shape);
std::vector<Expr> IndicesOver(const std::vector<Axis>& axes);
std::vector<Axis> WithoutUnitAxes(std::vector<Axis> axes);
Expr ProductOf(const std::vector<Expr>& extents);
Expr PointsOf(const std::vector<Axis>& axes);

// Turns expressions that may share nodes into trees, after the `let`s appended to `stmts`. Indices
// stay written out, where the passes can see them.
std::vector<Expr> ToTrees(const std::vector<Expr>& exprs, std::vector<Stmt>& stmts);
Expr ToTree(const Expr& expr);

// The loads inside the formula's reduces.
std::vector<Expr> LoadsInReduces(const Expr& value);
// Whether the indices are sums of multiples of the variables.
bool AreLinear(const std::vector<Expr>& indices);

// Simplifies the indices of each load, and gives it to `rewrite` with whether it is sure to be in
// range. `context` declares the symbols and what holds of them.
using LoadRewriter = std::function<Expr(const Expr& load, bool is_in_range)>;
Expr RewriteLoads(const Formula& formula, const LoweredFunc& context, const LoadRewriter& rewrite);

}  // namespace codegen::graph
