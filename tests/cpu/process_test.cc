// What the CPU backends promise to the program that they live in.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cfenv>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <thread>

#include "common/environment.h"
#include "common/expect.h"
#include "common/scratch.h"
#include "common/tensors.h"
#include "cpu/cpu_targets.h"

namespace codegen {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view kSum = R"(
  func sum(x: i32[n], out total: i32[]) { total[] = reduce add(i in 0..n) { x[i] } })";

int SumOfOnes(const Module& module, int count) {
  return ValuesOf<int>(module["sum"]({{"x", TensorOf(std::vector<int>(count, 1))}})[0])[0];
}

class CpuProcessTest : public TargetTest {};

TEST_P(CpuProcessTest, RunsInAChildOfFork) {
  const Module module = Build(Parse(kSum), GetParam());
  ASSERT_EQ(SumOfOnes(module, 1000000), 1000000);
  GTEST_FLAG_SET(death_test_style, "fast");
  const auto run_with_threads = [&](const char* threads) {
    alarm(60);
    setenv("CODEGEN_THREADS", threads, 1);
    std::exit(SumOfOnes(module, 1000000) == 1000000 ? 0 : 1);
  };
  EXPECT_EXIT(run_with_threads("1"), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(run_with_threads("7"), testing::ExitedWithCode(0), "");
}

TEST_P(CpuProcessTest, ThreadsBuildAndLaunchAtOnce) {
  const Module shared = Build(Parse(kSum), GetParam());
  std::vector<int> errors(4, -1);
  std::vector<std::jthread> threads;
  for (int& error : errors) {
    threads.emplace_back([&] {
      const Module own = Build(Parse(kSum), GetParam());
      error = 0;
      for (int i = 0; i < 10; ++i)
        error += SumOfOnes(i % 2 == 0 ? own : shared, 200000 + i) != 200000 + i ? 1 : 0;
    });
  }
  threads.clear();
  EXPECT_THAT(errors, Each(0));
}

TEST_P(CpuProcessTest, IgnoresAndKeepsTheCallersRoundingMode) {
  const Module module = Build(Parse(R"(
    func add(x: f32[n], out y: f32[n]) { parallel i in 0..n { y[i] = x[i] + 1.0 } })"),
                              GetParam());
  const Tensor x = TensorOf(std::vector<float>(300000, 1e-10F));
  std::fesetround(FE_UPWARD);
  const Tensor y = module["add"]({{"x", x}})[0];
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(mode, FE_UPWARD);
  EXPECT_THAT(ValuesOf<float>(y), Each(1.0F));
}

TEST_P(CpuProcessTest, EachModuleRunsItsOwnCode) {
  for (int factor = 2; factor < 5; ++factor) {
    const Module module =
        Build(Parse("func f(x: i32, out y: i32[]) { y[] = x * " + std::to_string(factor) + " }"),
              GetParam());
    EXPECT_THAT(ValuesOf<int>(module["f"]({{"x", 5}})[0]), ElementsAre(5 * factor));
  }
}

TEST_P(CpuProcessTest, SavedModuleLoadsWithoutACompiler) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder / "sum.cgm";
  Build(Parse(kSum), GetParam()).Save(path);
  const ScopedVariable compiler("CC", "no-such-compiler");
  EXPECT_EQ(SumOfOnes(Module::Load(path), 12345), 12345);
  const std::string command =
      '"' + (BinaryDir() / "bin/runtime_only_sum").string() + "\" \"" + path.string() + '"';
  EXPECT_EQ(std::system(command.c_str()), 0);
}

TEST_P(CpuProcessTest, SourceIsTheSameEachTime) {
  const auto emit = [&] {
    return Emit(ParseFile(SourceDir() / "examples/softmax.ir"), ResolveTarget(GetParam()));
  };
  const std::string first = emit();
  // Another thread has another heap, so that no order by address survives.
  std::string second;
  std::jthread([&] { second = emit(); }).join();
  EXPECT_EQ(first, second);
}

TEST_P(CpuProcessTest, AnyNameIsSafe) {
  ExpectMatches(R"(
    func main(args: f32[begin], restrict: f32[begin], NULL: f32, entry: f32, int32_t: f32,
              cg_load_f32x4: f32, out sqrtf: f32[begin]) {
      parallel end in 0..begin {
        let float = args[end] + restrict[end]
        sqrtf[end] = sqrt(abs(float)) + NULL + entry + int32_t + cg_load_f32x4 * float
      }
    })",
                GetParam());
}

TEST_P(CpuProcessTest, RefusesWhatItDoesNotKnow) {
  const auto build = [&](const std::string& options) {
    return
        [=] { Build(Parse(kSum), GetParam() + ":" + options)["sum"]({{"x", TensorOf<int>({1})}}); };
  };
  EXPECT_THAT(build("cpu=z80"), ThrowsMessage<Error>(HasSubstr("z80")));
  EXPECT_THAT(build("vector_bytes=24"), ThrowsMessage<Error>(HasSubstr("vector_bytes")));
  EXPECT_THAT(build("colour=red"), ThrowsMessage<Error>(HasSubstr("colour")));
  EXPECT_THAT(build("device=1"), ThrowsMessage<Error>(HasSubstr("device 1")));
  if (GetParam() != "llvm") return;
  EXPECT_THAT(build("triple=toaster"), ThrowsMessage<Error>(HasSubstr("toaster")));
  EXPECT_THAT(build("features=warp"), ThrowsMessage<Error>(HasSubstr("warp")));
  EXPECT_THAT(build("triple=riscv64-linux-gnu"), ThrowsMessage<Error>(HasSubstr("riscv64")));
}

CODEGEN_INSTANTIATE_FOR_TARGETS(CpuProcessTest, CpuBackends());

TEST(HostCompilerTest, MissingCompilerSaysWhatToInstall) {
  setenv("CC", "no-such-compiler", 1);
  EXPECT_THAT([] { Build(Parse(kSum), "c"); },
              ThrowsMessage<Error>(HasSubstr("install gcc or clang")));
  unsetenv("CC");
}

}  // namespace
}  // namespace codegen
