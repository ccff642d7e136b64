#pragma once

#include "codegen/testing/fuzz.h"
#include "testing/random.h"

namespace codegen {

// A function and its sizes, with no schedule.
TestCase RandomFunction(uint64_t seed);

// Steps that apply to `func`.
Schedule RandomSchedule(const LoweredFunc& func, Random& random);

}  // namespace codegen
