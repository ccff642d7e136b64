#pragma once

// Folds as sequences of parallel loops that fission can pull apart. `sizes` are uniform bounds on
// the trips of the fold's axes.

#include <optional>
#include <vector>

#include "transform/fission/outer_scope.h"
#include "transform/fission/stage.h"

namespace codegen {

// None if an axis has no bound.
std::optional<std::vector<Expr>> SizesOf(const Fold& fold, const Stage& stage, OuterScope& outer);

// Appends a parallel loop that stores each of the fold's terms, and gives the fold over those.
Fold StoreTerms(const Fold& fold, const std::vector<Expr>& sizes, std::vector<Stmt>& stmts);

// A reduce as a tree. `pieces` iterations each fold every `pieces`-th term, a host loop folds their
// results in place, and a short reduce defines the fold's results. The fold has one axis.
Stmt ExpandReduce(const Fold& fold, const Expr& size, const Expr& pieces, OuterScope& outer);

// The same fold over one axis, of `ProductOf(sizes)` points if it had several.
Fold FuseAxes(const Fold& fold, const std::vector<Expr>& sizes, const OuterScope& outer);

// A scan in which every iteration stores only its own element, and no loop inside a parallel one
// has more than 16 trips.
Stmt ExpandScan(const ScanNode& scan, const Expr& size, OuterScope& outer);

}  // namespace codegen
