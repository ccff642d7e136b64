#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "codegen/ir/nodes.h"

namespace codegen {

// Perfectly nested loops, or the axes of a reduce, taken apart so that they can be rearranged. An
// operation that would change the meaning throws Error.
class Nest {
 public:
  struct Loop {
    Axis axis;
    bool parallel = true;
  };
  using Filter = std::function<bool(const ForNode&)>;

  // Takes the loops that `accept` allows, with the pure `let`s and conditions between them.
  static Nest Peel(const Stmt& stmt, const Filter& accept);
  // The unbound parallel loops whose bounds do not depend on each other.
  static Nest PeelRectangular(const Stmt& stmt);
  static Nest Of(const Fold& fold);

  // Puts each definition and condition as far out as its variables allow.
  Stmt Build() const;
  // For a nest made by Of: the same fold over the rearranged axes.
  Fold BuildFold(Fold fold) const;
  // The body under all definitions and conditions, without the loops.
  Stmt Inside() const;

  // Gives the loops NAME_out and NAME_in, the second of exactly `factor` trips.
  std::pair<Var, Var> Split(const Var& var, const Expr& factor);
  // Gives a loop NAME_chunk, inside which `var` covers at most `size` of its values.
  Var Chunk(const Var& var, const Expr& size);
  // Joins adjacent loops, outermost first.
  Var Fuse(const std::vector<Var>& vars);
  // Joins all the loops: the unbound ones outermost, then those bound to z, y and x.
  Var FuseDimensions();
  // Permutes these loops among the places that they hold.
  void Reorder(const std::vector<Var>& order);
  void MoveInnermost(const Var& var);
  void Bind(const Var& var, Binding binding) { loops[PositionOf(var)].axis.binding = binding; }

  const Axis& AxisOf(const Var& var) const { return loops[PositionOf(var)].axis; }
  bool Has(const Var& var) const;
  // The number of points. Only for a rectangular nest.
  Expr Size() const;
  bool IsRectangular() const;
  // Whether the loops are all unbound, can be split, and have more than a few points.
  bool IsWorthSpreading() const;
  std::vector<Var> vars() const;
  // `expr` in terms of the loops, with the definitions written out.
  Expr Resolve(const Expr& expr) const;

  std::vector<Loop> loops;
  std::vector<std::pair<Var, Expr>> lets;
  std::vector<Expr> conditions;
  Stmt body;
  SourceLocation location;

 private:
  size_t PositionOf(const Var& var) const;
  void CheckBoundsAreInScope() const;
};

}  // namespace codegen
