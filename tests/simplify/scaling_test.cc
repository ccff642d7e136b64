// Allocations stand in for time, which a shared machine cannot measure.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <new>
#include <string>

#include "codegen/ir/make.h"
#include "simplify/passes.h"

namespace {

struct Effort {
  size_t allocations = 0;
  size_t bytes = 0;
};
thread_local Effort effort;

}  // namespace

// Sanitizers have an allocator of their own.
#if defined(__SANITIZE_ADDRESS__)
#define CODEGEN_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define CODEGEN_SANITIZED
#endif
#endif

#ifndef CODEGEN_SANITIZED
[[gnu::noinline]] void* operator new(size_t bytes) {
  ++effort.allocations;
  effort.bytes += bytes;
  if (void* memory = std::malloc(bytes > 0 ? bytes : 1)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept {
  std::free(memory);
}

namespace codegen {
namespace {

// `step` repeated, with {0} as its number and {1} as the next.
Effort EffortFor(const std::string& step, int length) {
  std::string text =
      "func f(x: f32[n, c], v: i32[m], inout y: f32[n, c]) { kernel k { parallel i in 0..n {\n"
      "let t0 = i\nlet a0 = x[i, 0]\n";
  for (int i = 0; i < length; ++i) text += fmt::format(fmt::runtime(step), i, i + 1) + "\n";
  const LoweredFunc func = ParseFunc(text + "} } }");
  effort = {};
  NarrowIndexCondition(func);
  LoweredFunc result = func;
  for (const PassFunction pass : {GuardAccesses, WidenUnboundedIndices, FlattenBuffers, Simplify,
                                  EliminateCommonSubexpressions}) {
    result = Apply(pass, result);
  }
  return effort;
}

TEST(Scaling, TenTimesTheLengthTakesAtMostFifteenTimesTheEffort) {
  for (const char* step : {
           "let t{1} = t{0} + 1\ny[i, t{1}] = 1.0",
           "let t{1} = (t{0} * 3 + t{0} / 2 + {0}) % c\ny[i, t{1}] = x[t{0}, 0]",
           "let t{1} = min(max(t{0} + index(v[{0}]), 0), c - 1)\ny[i, t{1}] = 2.0",
           "let a{1} = a{0} * a{0} + x[i, {0}]\ny[i, 0] = a{1}",
           "for j in 0..c {{ if j + {0} < c {{ y[i, j] = x[i, j + {0}] }} }}",
       }) {
    const Effort small = EffortFor(step, 30);
    const Effort large = EffortFor(step, 300);
    EXPECT_LE(large.allocations, 15 * small.allocations) << step;
    EXPECT_LE(large.bytes, 15 * small.bytes) << step;
  }
}

}  // namespace
}  // namespace codegen
#endif
