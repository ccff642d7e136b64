#pragma once

// How the threads of one work-group share its work.

#include "transform/schedule/rules.h"

namespace codegen {

inline constexpr int64_t kGroupSize = 256;
// The vectors of a row that a thread loads at a time.
inline constexpr int64_t kRowRounds = 4;

int64_t GroupSizeFor(const Expr& points, const HostMutator& host, int64_t usual = kGroupSize);
bool HasInnerLoop(const Stmt& body);
int WidestLanes(const AccessPattern& pattern, const Target& target);
// The elements that one thread should move at a time along `var`.
int LanesAlong(const Var& var, const AccessPattern& pattern, const Target& target);

// Binds the parallel loops and reduces in `stmt` to threads. With `is_aligned`, they are known to
// start at whole vectors.
Stmt SpreadOverThreads(const Stmt& stmt, HostMutator& host, bool is_aligned, int64_t threads);

}  // namespace codegen
