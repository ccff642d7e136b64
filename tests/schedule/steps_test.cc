#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "codegen/transform/schedule.h"
#include "common/expect.h"
#include "common/targets.h"

namespace codegen {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kMatmul = R"(
func f(a: f32[m, k], b: f32[k, n], out c: f32[m, n]) {
  parallel i in 0..m, j in 0..n { c[i, j] = reduce add(p in 0..k) { a[i, p] * b[p, j] } }
})";

constexpr const char* kBlur = R"(
func f(x: f32[m + 2, n + 2], pin: f32[m, n], out y: f32[m, n]) {
  alloc rows: f32[m + 2, n]
  parallel r in 0..m + 2, s in 0..n { rows[r, s] = x[r, s] + x[r, s + 1] + x[r, s + 2] }
  parallel i in 0..m, j in 0..n { y[i, j] = rows[i, j] + rows[i + 1, j] + rows[i + 2, j] }
})";

constexpr const char* kAccumulate = R"(
func f(x: i32[m, n], inout y: i32[m]) {
  parallel i in 0..m { for j in 0..n { y[i] = y[i] * 3 + x[i, j] } }
})";

constexpr const char* kSum = R"(
func f(x: f32[n], out y: f32[]) { y[] = reduce add(i in 0..n) { x[i] } })";

constexpr const char* kAverage = R"(
intrinsic halving_add(a: u8, b: u8) -> u8 { u8((u16(a) + u16(b)) >> 1) }
func f(x: u8[n], z: u8[n], out y: u8[n]) {
  parallel i in 0..n { y[i] = u8((u16(x[i]) + u16(z[i] ^ 5)) >> 1) }
})";

struct Case {
  const char* text;
  const char* steps;
  // What the scheduled function must show.
  const char* sign;
};

constexpr Case kCases[] = {
    {kMatmul, "split j 8; vectorize j_in", "vectorized"},
    {kMatmul, "split i 3; split j 4; reorder j_out i_in; unroll i_in; vectorize j_in", "unrolled"},
    {kMatmul, "fuse i j; split i_j 32; bind i_j_out group.x; bind i_j_in thread.x", "thread.x"},
    {kMatmul, "split p 8; reorder p_in p_out; vectorize p_in", "p_in"},
    {kMatmul, "bind i group.y; bind j group.x; split p 32; reorder p_in p_out; bind p_in thread.x",
     "group.y"},
    {kMatmul, "split j 4; reorder j_out i; pack b j_out; vectorize j_in", "b_packed"},
    {kMatmul,
     "split i 4; split j 8; reorder j_out i_in; stage a j_out; bind i_out group.y;"
     "bind j_out group.x; bind i_in thread.y; bind j_in thread.x",
     "a_tile"},
    {kBlur, "inline rows", "x[i + 2, j + 2]"},
    {kBlur, "split i 4; compute_at rows i_out", "rows_tile"},
    {kAccumulate, "cache y j", "y_cached"},
    {kAccumulate, "reorder j i", "for j"},
    {kAccumulate, "split j 4; unroll j_in", "unrolled"},
    {kSum, "split_reduce i 10", "i_piece"},
    {kAverage, "use halving_add", "halving_add(x[i], z[i] ^ 5)"},
};

std::vector<Sizes> StepSizes() {
  return {{{"m", 0}, {"n", 0}, {"k", 0}},
          {{"m", 1}, {"n", 1}, {"k", 1}},
          {{"m", 4}, {"n", 8}, {"k", 0}},
          {{"m", 7}, {"n", 37}, {"k", 35}}};
}

LoweredFunc Scheduled(const char* text, const char* steps) {
  const Program program = Parse(text);
  Schedule schedule = Schedule::Parse(steps);
  schedule.intrinsics = program.intrinsics;
  return ApplySchedule(program.functions[0], schedule);
}

TEST(Steps, KeepTheMeaning) {
  for (const auto& [text, steps, sign] : kCases) {
    SCOPED_TRACE(steps);
    const LoweredFunc after = Scheduled(text, steps);
    EXPECT_THAT(Print(after), HasSubstr(sign));
    ExpectSameMeaning(ParseFunc(text), after, StepSizes());
  }
}

using StepsOn = TargetTest;
TEST_P(StepsOn, MatchTheInterpreter) {
  for (const auto& [text, steps, sign] : kCases) {
    SCOPED_TRACE(steps);
    ExpectMatches(text, GetParam(), StepSizes(), {.schedules = {{"f", Schedule::Parse(steps)}}});
  }
}
CODEGEN_INSTANTIATE_FOR_TARGETS(StepsOn, TestTargets());

TEST(Steps, RefuseWhatWouldChangeTheMeaning) {
  constexpr Case kRefusals[] = {
      {kAccumulate, "split j 4; vectorize j_in", "'j_in' is serial"},
      {kAccumulate, "split j 4; reorder j_in j_out", "which is serial"},
      {kAccumulate, "stage y i", "the loop writes 'y'"},
      {kMatmul, "vectorize j", "no constant extent"},
      {kMatmul, "bind p group.x", "use split_reduce first"},
      {kMatmul, "fuse j i", "not adjacent and in order"},
      {kMatmul, "reorder p j", "not in the same perfect nest"},
      {kMatmul, "inline c", "not a temporary"},
      {kMatmul, "split i 0", "the factor must be from 1"},
      {kMatmul, "split q 2", "i, j, p"},
      {kMatmul, "split i", "the form is 'split LOOP FACTOR'"},
      {kMatmul, "tile i j", "the steps are split, fuse"},
      {kMatmul, "use dot", "declares no intrinsic 'dot'"},
  };
  for (const Case& refusal : kRefusals) {
    EXPECT_THAT([&] { Scheduled(refusal.text, refusal.steps); },
                ThrowsMessage<Error>(HasSubstr(refusal.sign)))
        << refusal.steps;
  }
}

TEST(ScheduleText, IgnoresHowTheFileWasSaved) {
  const Schedule plain = Schedule::Parse("split i 8; vectorize i_in");
  EXPECT_EQ(plain.ToString(), "split i 8; vectorize i_in");
  EXPECT_EQ(Schedule::Parse("\xEF\xBB\xBFsplit\ti 8  # lanes\r\n\r\nvectorize i_in\r\n").steps,
            plain.steps);
}

}  // namespace
}  // namespace codegen
