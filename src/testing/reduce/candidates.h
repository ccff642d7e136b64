#pragma once

// The smaller test cases that one change makes of another.

#include <cstdint>
#include <optional>

#include "codegen/testing/fuzz.h"

namespace codegen {

enum class Change : uint8_t { kSchedule, kStatement, kSize, kBuffer, kExpression };

// Every variant of `func` that changes one of its statements, buffers or expressions in one way, by
// number, the boldest first. None beyond the last. A variant may be ill-formed, or null in its
// body.
std::optional<LoweredFunc> ChangeFunction(const LoweredFunc& func, Change change, int64_t number,
                                          bool may_add_inputs);

// Without the parameters, symbols and preconditions that nothing needs.
LoweredFunc TrimSignature(LoweredFunc func);

}  // namespace codegen
