#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "codegen/ir/make.h"
#include "pitfalls/pitfall.h"

namespace codegen {
namespace {

using testing::ExitedWithCode;

class Process : public PitfallTest {};

TEST_P(Process, NamesThatATargetReserves) {
  const char* text = R"(
    func f(kernel: f32[1], half: f32[1], in: f32[1], `a.b`: f32, a_b: f32, out main: f32[1]) {
      main[0] = kernel[0] + 2.0 * half[0] + 4.0 * in[0] + 8.0 * `a.b` + 16.0 * a_b
    })";
  const Tensor one = TensorOf<float>({1});
  EXPECT_EQ(
      Result<float>(text, {{"kernel", one}, {"half", one}, {"in", one}, {"a.b", 1}, {"a_b", 2}}),
      Floats{47});
}

TEST_P(Process, ARebuiltFunctionIsNotStale) {
  const auto scale = [](const std::string& factor) {
    return Result<float>("func f(x: f32, out y: f32[]) { y[] = x * " + factor + " }",
                         {{"x", 5}})[0];
  };
  EXPECT_EQ(scale("2.0"), 10);
  EXPECT_EQ(scale("3.0"), 15);
  // This style of death test starts the program afresh.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::exit(scale("4.0") == 20 ? 0 : 1), ExitedWithCode(0), "");
}

TEST_P(Process, AForkedChildRunsOrIsRefusedButNeverHangs) {
  const auto scenario = [&] {
    const Function sum =
        Compile("func f(x: f32[n], out y: f32[]) { y[] = reduce add(i in 0..n) { x[i] } }");
    const Arguments arguments = {{"x", TensorOf(Floats(100000, 1))}};
    const auto is_right = [&] { return ValuesOf<float>(sum(arguments)[0])[0] == 100000; };
    if (!is_right()) return 1;
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      try {
        std::exit(is_right() ? 0 : 1);
      } catch (const Error& error) {
        _exit(std::string(error.what()).find("fork") != std::string::npos ? 0 : 1);
      }
    }
    int status = -1;
    waitpid(child, &status, 0);
    if (status != 0) return 2;
    return is_right() ? 0 : 3;
  };
  // In a fresh process: run in a child, the exit handlers of a GPU's driver break the parent too.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::exit(scenario()), ExitedWithCode(0), "");
}

TEST_P(Process, AThousandStages) {
  std::string text = "func f(x: i32[1], out y: i32[1]) {\nlet t0 = x[0]\n";
  std::string nested = "func f(x: i32[1], out y: i32[1]) { y[0] = x[0]";
  for (int i = 0; i < 1000; ++i) {
    text += "let t" + std::to_string(i + 1) + " = t" + std::to_string(i) + " + 1\n";
    nested += " + 1";
  }
  const Arguments arguments = {{"x", TensorOf<int32_t>({0})}};
  EXPECT_EQ(Result<int32_t>(Print(Parse(text + "y[0] = t1000 }")), arguments), Ints{1000});
  EXPECT_EQ(Result<int32_t>(Print(Parse(nested + " }")), arguments), Ints{1000});
}

CODEGEN_INSTANTIATE_FOR_TARGETS(Process, InterpreterAndTargets());

TEST(Depth, AnExpressionBeyondTheLimitIsRefused) {
  std::string text = "func f(x: i32, out y: i32[]) { y[] = x";
  for (int i = 0; i < 100000; ++i) text += " + 1";
  EXPECT_THROW(Parse(text + " }"), SourceError);
  const auto build = [] {
    Expr sum = MakeVar("x", kI32);
    for (int i = 0; i < 100000; ++i) sum = sum + 1;
  };
  EXPECT_THROW(build(), SourceError);
}

}  // namespace
}  // namespace codegen
