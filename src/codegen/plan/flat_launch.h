#pragma once

#include <optional>

#include "codegen/ir/nodes.h"

namespace codegen {

// A kernel whose threads form one long row and share nothing:
//   parallel g on group.x { parallel t on thread.x { let position = g * threads + t; work } }
struct FlatLaunch {
  const ForNode* groups = nullptr;
  const ForNode* threads = nullptr;
  Var position;
  Stmt work;
};
std::optional<FlatLaunch> MatchFlatLaunch(const Stmt& body);

// The same kernel for a launch of exactly `threads`, so without its test for surplus ones.
struct ExactLaunch {
  Stmt body;
  Expr threads;
};
std::optional<ExactLaunch> WithoutSurplusThreads(const Stmt& body);

}  // namespace codegen
