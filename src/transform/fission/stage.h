#pragma once

#include <functional>
#include <vector>

#include "codegen/ir/nodes.h"

namespace codegen {

// Parallel loops with uniform bounds around a body. The stages that are cut from one share its
// variables, so each is cloned when it becomes a statement.
struct Stage {
  // A `let`, or without a variable a guard, that gives the same value however often it runs.
  struct Step {
    Var var;
    Expr value;
  };

  std::vector<Axis> axes = {};
  // What each iteration evaluates before the body, in order.
  std::vector<Step> context = {};
  Stmt body = {};

  Stage WithBody(Stmt new_body) const { return {axes, context, std::move(new_body)}; }
  // The body inside the guards, after the definitions that it needs.
  Stmt FullBody() const;
  Stmt ToStmt() const;
  // The trips of each axis.
  std::vector<Expr> Extents() const;
  // `index` in terms of the axes, as far as the context's definitions allow.
  Expr Resolve(const Expr& index) const;
  Axis Resolve(const Axis& axis) const;
};

// Turns a stage into statements.
using StageRewrite = std::function<Stmt(const Stage&)>;

// The product of extents, which is 1 for none.
Expr ProductOf(const std::vector<Expr>& extents);

// Whether each invocation can keep a buffer to itself, in registers.
bool IsSmall(const Buffer& buffer);

// Writes out the small, pure definitions of indices inside parallel or serial work, so that bounds
// and subscripts name only axes. Turns variables that never change into `let`.
Stmt InlineIndexDefinitions(const Stmt& body);

}  // namespace codegen
