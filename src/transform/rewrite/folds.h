#pragma once

// Rewrites of reduces and scans that keep their results, for any combiner. The statements that they
// return define the fold's own result variables.

#include <optional>
#include <string>
#include <vector>

#include "codegen/ir/nodes.h"

namespace codegen {

// `a / b` rounded up, for a positive `b`.
Expr CeilDiv(const Expr& a, const Expr& b);
// The number of points of an axis, which is never negative.
Expr TripsOf(const Axis& axis);

// One buffer for each member of a fold's tuple.
class TupleBuffer {
 public:
  // Appends the allocations to `stmts`. With an empty shape they are variables.
  TupleBuffer(const Fold& fold, const std::vector<Expr>& shape, const std::string& suffix,
              std::vector<Stmt>& stmts, const std::vector<Expr>& initial = {});

  std::vector<Expr> Load(const std::vector<Expr>& indices = {}) const;
  // Computes all of `values` before it stores any.
  Stmt Store(const std::vector<Expr>& indices, std::vector<Expr> values) const;

 private:
  std::vector<Buffer> buffers_;
};

// The same fold with new result variables.
Fold WithNewResults(Fold fold);
// Defines the fold's results as `values`.
Stmt DefineResults(const Fold& fold, const std::vector<Expr>& values);
// A fold that skips its body and yields the identity where `condition` is false.
Fold GuardFold(Fold fold, const Expr& condition);
// A reduce over the first `count` axes, of a reduce over the others.
Fold NestFold(const Fold& fold, size_t count);

// Cuts the first axis into pieces of `length` points: a parallel loop stores each piece's result in
// a new buffer, and the last statement is a reduce over that buffer.
Stmt SplitReduce(const Fold& fold, const Expr& length, const SourceLocation& at = {});

// Cuts a scan into blocks of `length` points: a parallel loop stores the blocks' totals, a shorter
// scan runs over those, and a parallel loop scans each block from its predecessors' total.
Stmt SplitScan(const ScanNode& scan, const Expr& length);

// A fold as serial loops over variables. A scan's consumer runs at each point; without one, the
// results are defined after the loops.
Stmt SerializeFold(const Fold& fold, const Stmt& consumer = {}, const SourceLocation& at = {});

}  // namespace codegen
