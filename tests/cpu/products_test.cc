// The CPU's default schedules for contractions, windows and transpositions.

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "codegen/codegen/backend.h"
#include "common/environment.h"
#include "common/expect.h"
#include "common/targets.h"
#include "cpu/cpu_targets.h"
#include "transform/pipeline.h"

namespace codegen {
namespace {

Program Products() { return ParseFile(SourceDir() / "tests/cpu/products.ir"); }

// Empty; each size of tile at an edge; more than one block of terms; one row and one column. Up to
// 18 rows are streamed, and more are packed.
std::vector<Sizes> ProductSizes() {
  return {{{"m", 0}, {"n", 3}, {"k", 2}},    {{"m", 2}, {"n", 0}, {"k", 2}},
          {{"m", 3}, {"n", 17}, {"k", 0}},   {{"m", 7}, {"n", 65}, {"k", 3}},
          {{"m", 17}, {"n", 40}, {"k", 17}}, {{"m", 3}, {"n", 51}, {"k", 129}},
          {{"m", 19}, {"n", 65}, {"k", 3}},  {{"m", 1}, {"n", 70}, {"k", 18}},
          {{"m", 20}, {"n", 1}, {"k", 33}}};
}

std::vector<Sizes> SizesFor(const LoweredFunc& func) {
  return func.symbols.empty() ? std::vector<Sizes>(1) : ProductSizes();
}

class CpuProductsTest : public TargetTest {};

TEST_P(CpuProductsTest, MatchTheInterpreter) {
  for (const LoweredFunc& func : Products().functions) {
    ExpectMatches(Program{{func}}, GetParam(), SizesFor(func));
  }
}

TEST_P(CpuProductsTest, TasksOfSeveralPanelsAndBlocksMatchTheInterpreter) {
  const LoweredFunc func = Products()["plain"];
  const Module module = Build(Program{{func}}, GetParam());
  for (const Sizes& sizes :
       {Sizes{{"m", 9}, {"n", 2100}, {"k", 260}}, Sizes{{"m", 19}, {"n", 2100}, {"k", 260}},
        Sizes{{"m", 1600}, {"n", 20}, {"k", 1030}}, Sizes{{"m", 1}, {"n", 5001}, {"k", 35}},
        Sizes{{"m", 5001}, {"n", 1}, {"k", 35}}}) {
    Checker checker(
        func, {.sizes = sizes, .styles = {InputStyle::kSmallIntegers}, .sample_steps = 1 << 20});
    const CheckReport report = checker.Check(module);
    EXPECT_TRUE(report.passed()) << ToString(sizes) << ": " << report.ToString();
  }
}

TEST_P(CpuProductsTest, TranspositionsCrossTilesAndTasks) {
  ExpectMatches(R"(
    func words(x: i32[n, c], out y: i32[c, n]) {
      parallel i in 0..n, j in 0..c { y[j, i] = x[i, j] + i32(j) }
    }
    func bytes(x: u8[2, n, c], out y: u8[2, c, n]) {
      parallel s in 0..2, j in 1..c, i in 0..n { y[s, j, i] = x[s, i, j] }
    })",
                GetParam(), {{{"n", 133}, {"c", 150}}, {{"n", 1}, {"c", 16}}});
}

CODEGEN_INSTANTIATE_FOR_TARGETS(CpuProductsTest, CpuBackends());

// Machine code hides a read beyond an operand, or of a part of a panel that was never filled.
TEST(CpuProducts, AreCleanUnderTheInterpreter) {
  for (const char* target : {"c:cpu=x86-64-v4", "c:cpu=generic"}) {
    if (!IsFullRun() && target == std::string("c:cpu=generic")) continue;
    for (const LoweredFunc& func : Products().functions) {
      SCOPED_TRACE(func.name + " for " + target);
      ExpectSameMeaning(func, Lower(func, ResolveTarget(target)).front().func, SizesFor(func));
    }
  }
}

}  // namespace
}  // namespace codegen
