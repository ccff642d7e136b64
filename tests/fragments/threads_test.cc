// Work-groups on a CPU, where the same cuts turn barriers into breaks between loops.

#include <gtest/gtest.h>

#include "codegen/codegen/backend.h"
#include "common/expect.h"
#include "ir/analysis.h"
#include "transform/passes.h"

namespace codegen {
namespace {

// Each body runs in thread t of group b, with `own` and the shared `tile` of 8 at hand.
constexpr const char* kThreadBodies[] = {
    // A value and a variable that live across barriers.
    R"(let first = x[b, t] * 3
       tile[t] = own
       barrier
       own = own + tile[7 - t]
       barrier
       tile[t] = first
       barrier
       own = own ^ tile[(t + 1) % 8])",
    // A load that the next stretch overwrites.
    R"(tile[t] = own
       barrier
       for step in 0..3 {
         let other = tile[t ^ (1 << step)]
         barrier
         tile[t] = tile[t] * 5 + other
         barrier
       }
       own = tile[t])",
    // A condition from data, which all threads agree on.
    R"(if x[b, 0] > 0 {
         tile[t] = own
         barrier
         own = tile[7 - t]
       } else {
         own = -own
       })",
    R"(var rounds: i32 = x[b, 1] & 3
       while rounds > 0 {
         tile[t] = own
         barrier
         own = own + tile[(t + 3) % 8]
         rounds = rounds - 1
         barrier
       })",
    // Threads that count from different starts.
    R"(for j in t..t + 2 {
         tile[t] = own + i32(j)
         barrier
         own = tile[7 - t]
         barrier
       })",
};

TEST(RemoveThreads, KeepsTheMeaningAndLeavesNoBarrier) {
  Target cpu;
  cpu.execution = Execution::kTasks;
  for (const char* body : kThreadBodies) {
    SCOPED_TRACE(body);
    const LoweredFunc func = ParseFunc(std::string(R"(
func f(x: i32[n, 8], out y: i32[n, 8]) {
  parallel b in 0..n on group.x {
    alloc tile: i32[8] shared
    parallel t in 0..8 on thread.x {
      var own: i32 = x[b, t]
)") + body + "\ny[b, t] = own } } }");

    const LoweredFunc result = RemoveThreads(func, {cpu});
    EXPECT_FALSE(Contains(result.body, StmtKind::kBarrier));
    ExpectSameMeaning(func, result, {{{"n", 9}}});
  }
}

}  // namespace
}  // namespace codegen
