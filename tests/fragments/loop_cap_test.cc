// Mesa's software drivers give an invocation 65,535 trips for all its loops, and then wrong sums.

#include <gmock/gmock.h>

#include "common/tensors.h"
#include "fragments/launches.h"
#include "opengl/shader_targets.h"

namespace codegen {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

using LoopCap = TargetTest;
CODEGEN_INSTANTIATE_FOR_TARGETS(LoopCap, ShaderTargets());

Target Capped(const std::string& name) {
  Target target = ResolveTarget(name);
  target.max_loop_trips = 65535;
  return target;
}

TEST_P(LoopCap, ASerialLoopRunsInChunksOnlyIfItIsLong) {
  constexpr std::string_view kHash = R"(
func hash(x: u32[n, c], out y: u32[n]) {
  parallel i in 0..n {
    var state: u32 = 1
    for j in 0..c { state = state * 31 + x[i, j] }
    y[i] = state
  }
})";
  EXPECT_EQ(CheckAndCountLaunches(kHash, Capped(GetParam()), {{"n", 5}, {"c", 8000}}), 1);
  EXPECT_GT(CheckAndCountLaunches(kHash, Capped(GetParam()), {{"n", 5}, {"c", 70001}}), 2);
}

TEST_P(LoopCap, NestedReducesShareOneBudget) {
  constexpr std::string_view kNested = R"(
func nested(x: i32[m, n], out y: i32[3]) {
  parallel k in 0..3 {
    y[k] = reduce xor(i in 0..m) { reduce add(j in 0..n) { x[i, j] + i32(k) } }
  }
})";
  ExpectMatches(kNested, GetParam(),
                {{{"m", 256}, {"n", 256}}, {{"m", 2}, {"n", 66000}}, {{"m", 40000}, {"n", 1}}});
}

constexpr std::string_view kUpTo = R"(
func up_to(limit: i32[n], x: i32[2], out y: i32[n]) {
  parallel i in 0..n {
    var state: i32 = 0
    for j in 0..index(limit[i]) { state = state + x[j % 2] }
    y[i] = state
  }
})";

TEST_P(LoopCap, TheProbeRaisesForABoundThatComesFromData) {
  const Function up_to = Build(Parse(kUpTo), GetParam())["up_to"];
  const auto run = [&](int32_t limit) {
    return ValuesOf<int32_t>(up_to(
        {{"limit", TensorOf<int32_t>({2, 0, 0, 0, limit})}, {"x", TensorOf<int32_t>({1, 1})}})[0]);
  };
  if (ResolveTarget(GetParam()).max_loop_trips == 0) {
    EXPECT_THAT(run(70000), ElementsAre(2, 0, 0, 0, 70000));
  } else {
    EXPECT_THAT([&] { run(70000); },
                testing::ThrowsMessage<Error>(AllOf(HasSubstr("<text>:5:"), HasSubstr("65535"))));
  }
  EXPECT_THAT(run(60000), ElementsAre(2, 0, 0, 0, 60000));
}

TEST_P(LoopCap, WithNoCapWorkThatNothingUsesIsNotLaunched) {
  Target target = ResolveTarget(GetParam());
  target.max_loop_trips = 0;
  const Program program = Parse(R"(
func f(x: i32[3], out y: i32[3]) {
  scan xor(i in 0..3) { x[i] } as r { y[i] = x[i] + 0 * r }
})");
  const std::string source = Emit(program, target);
  EXPECT_THAT(source, HasSubstr("f_kernel0"));
  EXPECT_THAT(source, Not(HasSubstr("f_kernel1")));
}

TEST_P(LoopCap, OnlyAKernelThatMayExceedItIsProbed) {
  const Program bounded = Parse(R"(
func sums(x: i32[n, 100], out y: i32[n]) {
  parallel i in 0..n { y[i] = reduce add(j in 0..100) { x[i, j] } }
})");
  Target target = Capped(GetParam());
  EXPECT_THAT(Emit(bounded, target), Not(HasSubstr("probe")));
  EXPECT_THAT(Emit(Parse(kUpTo), target), HasSubstr("probe"));
  target.max_loop_trips = 0;
  EXPECT_THAT(Emit(Parse(kUpTo), target), Not(HasSubstr("probe")));
}

}  // namespace
}  // namespace codegen
