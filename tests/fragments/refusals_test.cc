// What only a compute shader can do.

#include <gmock/gmock.h>

#include "fragments/launches.h"

namespace codegen {
namespace {

struct Refusal {
  const char* name;
  const char* text;
  const char* capability;
  int line;
};

void PrintTo(const Refusal& refusal, std::ostream* out) { *out << refusal.name; }

constexpr Refusal kRefusals[] = {
    {"Scatter", R"(func f(x: i32[n], shift: i32[1], out y: i32[n]) {
       parallel i in 0..n {
         y[(i + index(shift[0])) % n] = x[i]
       }
     })",
     "scatter", 3},
    {"Atomic", R"(func f(x: u8[n], inout counts: i32[256]) {
       parallel i in 0..n {
         let bin = index(x[i])
         atomic add(counts[bin], 1)
       }
     })",
     "atomics", 4},
    {"Barrier", R"(func f(x: i32[n, 8], out y: i32[n, 8]) {
       parallel b in 0..n on group.x {
         alloc tile: i32[8] shared
         parallel t in 0..8 on thread.x {
           tile[t] = x[b, t]
           barrier
           y[b, t] = tile[7 - t]
         }
       }
     })",
     "barriers", 6},
};

using NeedsCompute = testing::TestWithParam<Refusal>;
INSTANTIATE_TEST_SUITE_P(, NeedsCompute, testing::ValuesIn(kRefusals),
                         [](const auto& info) { return info.param.name; });

TEST_P(NeedsCompute, IsRefusedAtItsStatement) {
  for (const char* target : {"opengl:limits=portable,stage=fragment", "opengl:version=300"}) {
    try {
      Emit(Parse(GetParam().text), ResolveTarget(target));
      ADD_FAILURE() << target << " accepts it";
    } catch (const UnsupportedError& error) {
      EXPECT_EQ(error.capability(), GetParam().capability);
      EXPECT_EQ(error.location().line, GetParam().line) << error.what();
      EXPECT_THAT(error.message(), testing::HasSubstr("needs a compute shader"));
    }
  }
}

TEST_P(NeedsCompute, RunsAsOneByDefault) { ExpectMatches(GetParam().text, "opengl"); }

TEST(WideIndices, AreRefusedWhereABranchFixesOne) {
  const Program program = Parse(R"(
func f(out y: f32[n]) {
  parallel i in 0..n { y[i] = if n == 1073741824 { f32(i * 8 / (n * 4 + 1)) } else { 1.0 } }
})");
  EXPECT_THROW(Emit(program, ResolveTarget("opengl:limits=portable")), UnsupportedError);
}

TEST(Fallback, OnlyTheNestThatNeedsItIsAComputeShader) {
  const Program program = Parse(R"(
func f(x: u8[n], out counts: i32[256]) {
  parallel bin in 0..256 { counts[bin] = 0 }
  parallel i in 0..n { atomic add(counts[index(x[i])], 1) }
})");
  EXPECT_THAT(Emit(program, ResolveTarget("opengl:limits=portable")),
              testing::ContainsRegex("// fragment shader.*// compute shader"));
}

}  // namespace
}  // namespace codegen
