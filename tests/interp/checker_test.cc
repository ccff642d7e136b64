#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "codegen/testing/check.h"
#include "interp/run.h"

namespace codegen {
namespace {

using testing::HasSubstr;

LoweredFunc Elementwise(const std::string& value, const std::string& end = "n") {
  return FirstFunction("func f(x: f32[n], out y: f32[n]) { parallel i in 0.." + end +
                       " { y[i] = " + value + " } }");
}

TEST(Sizes, MeetThePreconditions) {
  const LoweredFunc func = FirstFunction(R"(
    func f(x: f32[n, c], k: index, out y: f32[n - 40]) where c % 24 == 0, k > c {})");
  Sizes sizes = CompleteSizes(func, {{"unknown", 1}});
  EXPECT_EQ(sizes.size(), 3U);
  EXPECT_GT(sizes["n"], 40);
  EXPECT_GT(sizes["c"], 0);
  EXPECT_EQ(sizes["c"] % 24, 0);
  EXPECT_GT(sizes["k"], sizes["c"]);
  EXPECT_THAT([&] { CompleteSizes(func, {{"c", 5}}); },
              testing::ThrowsMessage<Error>(HasSubstr("c % 24 == 0")));
}

TEST(Sizes, LeaveRoomBetweenRows) {
  const LoweredFunc func = FirstFunction(R"(
    func f(out y: u8[h, w] strides [pitch, 1]) { parallel i in 0..h, j in 0..w { y[i, j] = u8(i) } })");
  EXPECT_GT(CompleteSizes(func, {{"w", 100}})["pitch"], 100);
  EXPECT_EQ(Checker(func, {.sizes = {{"h", 2}, {"w", 100}}}).Check(func).compared, 3 * 200);
}

TEST(Inputs, IndicesAndLoopBoundsStayInRange) {
  const LoweredFunc func = FirstFunction(R"(
    func f(table: f32[m], ids: i64[n], counts: u32[n], out y: f32[n]) {
      parallel i in 0..n {
        let at = index(ids[i])
        y[i] = reduce add(k in 0..index(counts[i])) { table[at] }
      }
    })");
  Checker checker(func, {.sizes = {{"n", 50}}, .max_steps = 100000});
  const CheckReport report = checker.Check(func);
  EXPECT_TRUE(report.passed()) << report.failure;
  EXPECT_GT(report.compared, 100);
}

TEST(Checker, NamesTheWorstElement) {
  const Arguments arguments = {{"x", TensorOf<float>({1, 2, 3})}};
  Checker checker(Elementwise("x[i] * 2.0"), std::vector{arguments});
  EXPECT_EQ(checker.Check(Elementwise("x[i] + x[i]")).ToString(), "3 elements match exactly");
  EXPECT_EQ(checker.Check(Elementwise("min(x[i] * 2.0, 5.0)")).failure,
            "1 of 3 elements differ; y[2] is 5, not 6");
}

TEST(Checker, SeesUnwrittenOutputsAndEdges) {
  EXPECT_FALSE(Checker(Elementwise("0.0")).Check(Elementwise("0.0", "n - 1")).passed());
  const CheckReport report = Checker(Elementwise("max(x[i], 0.0)"), {.sizes = {{"n", 500}}})
                                 .Check(Elementwise("fmax(x[i], 0.0)"));
  EXPECT_THAT(report.failure, HasSubstr("nan"));
  EXPECT_EQ(report.argument_set, 2U);
}

TEST(Checker, ErrorsMustAgree) {
  const LoweredFunc good = Elementwise("x[i]");
  const LoweredFunc bad = Elementwise("x[i + 1]");
  EXPECT_TRUE(Checker(bad).Check(bad).passed());
  EXPECT_THAT(Checker(bad).Check(good).failure, HasSubstr("no error was raised"));
  EXPECT_THAT(Checker(good).Check(bad).failure, HasSubstr("out of range"));
  EXPECT_THROW(Checker(Elementwise("y[0]")).Check(good), InterpretError);
}

TEST(Checker, SeesAChangedInput) {
  const LoweredFunc func = Elementwise("x[i]");
  const auto vandal = [&](const Arguments& arguments) {
    std::vector<Tensor> outputs = Interpret(func, arguments);
    std::get<Tensor>(arguments.at("x")).data<float>()[0] = 9;
    return outputs;
  };
  EXPECT_EQ(Checker(func).Check(vandal, false).failure, "the input 'x' was changed");
}

}  // namespace
}  // namespace codegen
