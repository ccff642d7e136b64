#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "codegen/interp/interpreter.h"
#include "codegen/ir/make.h"
#include "common/environment.h"
#include "common/targets.h"
#include "common/tensors.h"
#include "simplify/passes.h"

namespace codegen {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Faults {
  int at_launch = 0;
  int in_loops = 0;
  friend bool operator==(Faults, Faults) = default;
};

Faults FaultsOf(const LoweredFunc& func) {
  Faults faults;
  for (const Stmt& stmt : Statements(func.body)) {
    (stmt->kind == StmtKind::kIf ? faults.at_launch : faults.in_loops) +=
        CountOf("fault", Print(stmt));
  }
  return faults;
}

// Goes on after a fault, as a kernel does.
class FaultRemover : public IRMutator {
  using IRMutator::VisitStmt_;
  Stmt VisitStmt_(const FaultNode* /*node*/) override { return MakeBlock(); }
};

LoweredFunc WithoutFaults(const LoweredFunc& func) {
  return func.WithBody(FaultRemover().VisitStmt(func.body));
}

// The guarded function faults exactly when the original leaves a buffer, and never leaves one.
Faults ExpectGuarded(std::string_view text) {
  const LoweredFunc func = ParseFunc(text);
  const LoweredFunc guarded = Guarded(func);
  ExpectWellFormed(guarded);
  for (int point = 0; point < 64; ++point) {
    const Sizes sizes = {{"n", point % 4 * 2}, {"m", point / 4 % 4 * 3}, {"p", point / 16 - 1}};
    const Arguments arguments = MakeArguments(func, sizes);
    const CheckReport report = Checker(func, {arguments}).Check(guarded);
    EXPECT_TRUE(report.passed()) << ToString(sizes) << report.ToString() << Print(guarded);
    try {
      Interpret(guarded, arguments);
    } catch (const InterpretError& error) {
      EXPECT_EQ(error.kind(), InterpretError::Kind::kFault) << error.what() << Print(guarded);
    }
  }
  return FaultsOf(guarded);
}

Faults ExpectGuardedBody(const std::string& body) {
  return ExpectGuarded("func f(x: f32[m], v: i32[n], p: index, inout y: f32[n]) {\n" + body + "}");
}

TEST(Guard, ProvesTheExamplesInRangeUnlessDataIndexesThem) {
  for (const char* name : {"argmax", "block_sum", "conv2d", "elementwise", "gather", "histogram",
                           "layer_norm", "matmul", "photo", "prefix_sum", "scan", "softmax"}) {
    const Program program = ParseFile(SourceDir() / "examples" / (std::string(name) + ".ir"));
    const LoweredFunc guarded = Guarded(program.functions[0]);
    EXPECT_EQ(CountOf("fault", Print(guarded)), name == std::string("gather") ? 1 : 0)
        << Print(guarded);
    ExpectSameMeaning(program.functions[0], guarded);
  }
}

TEST(Guard, ChecksAffineAccessesOnceAtLaunch) {
  for (const char* body : {
           "parallel i in 0..n { y[i] = x[i] }",
           "parallel i in 0..n { y[i] = x[i * p + 1] + x[m - 1 - i] }",
           "parallel i in 0..n { y[i] = reduce add(j in 0..p) { x[i / 2 + j] } }",
           "parallel i in 0..n { y[i] = if p > 0 { x[i + p] } else { 0.0 } }",
           "for i in 0..n { for j in 0..i + 1 { y[i] = x[j] } }",
           "let k = n - p\nif k > 1 { let l = k + 1\nparallel i in 0..l { y[i] = 1.0 } }",
           "scan add(i in 0..n) { x[i] } as s { y[i + p] = s }",
           "parallel i in 0..n / 2 { y[ramp(i * 2, 1, 2)] = x[ramp(i, 3, 2)] }",
           "y[p] = x[0]",
       }) {
    const Faults faults = ExpectGuardedBody(body);
    EXPECT_GT(faults.at_launch, 0) << body;
    EXPECT_EQ(faults.in_loops, 0) << body;
  }
}

TEST(Guard, GuardsWhatTheHostCannotDecide) {
  for (const char* body : {
           "parallel i in 0..n { y[i] = x[index(v[i] & 7)] }",
           "parallel i in 0..n { if v[i] > 0 { y[i] = x[i] } }",
           "parallel i in 0..n { y[i] = if i % 2 == 0 { x[i] } else { 0.0 } }",
           "parallel i in 0..n { y[i] = x[i * (n - i)] + x[(i * 2) % 4] }",
           "parallel i in 0..n { y[i] = reduce add(j in 0..index(v[i] & 3)) { x[j] } }",
           "for i in 0..n { for j in 0..i - 2 { y[i] = x[i] } }",
           "for i in 0..n { y[index(v[index(v[i] & 3)] & 3)] = 2.0 }",
           "parallel i in 0..n { atomic add(y[index(v[i] & 3)], 1.0) }",
           "for i in 0..n { let at = ramp(i, 1, 4)\ny[at where at < n] = x[at where at < n - 1] }",
           "var i: index = 0\nwhile i < n && x[i] < 9.0 { y[i] = 0.0\ni = i + 1 }",
       }) {
    EXPECT_GT(ExpectGuardedBody(body).in_loops, 0) << body;
  }
}

TEST(Guard, ChecksViewsAgainstTheirMemory) {
  ExpectGuardedBody("view w: f32[n * 8] = x\nparallel i in 0..n { let t = w[i * 8]\ny[i] = 1.0 }");
  EXPECT_EQ(ExpectGuardedBody("view w: u8[n, 4] = v\nparallel i in 0..n { y[i] = f32(w[i, 3]) }"),
            Faults{});
}

TEST(Guard, AFailedGuardLoadsZeroAndDropsTheStore) {
  const LoweredFunc func = WithoutFaults(Guarded(ParseFunc(R"(
    func f(at: i64[n], x: i32[m], out y: i32[n], inout z: u32[m]) {
      for i in 0..n {
        let old = atomic compare_exchange(z[index(at[i])], 5, 6)
        y[i] = x[index(at[i])] + i32(old)
        z[index(at[i]) + 1] = 9
      }
    })")));
  const auto outputs = Interpret(func, {{"at", TensorOf<int64_t>({-2, 1, 2, int64_t{1} << 32})},
                                        {"x", TensorOf<int32_t>({10, 20})},
                                        {"z", TensorOf<uint32_t>({5, 5})}});
  EXPECT_THAT(ValuesOf<int32_t>(outputs[0]), ElementsAre(0, 25, 0, 0));
  EXPECT_THAT(ValuesOf<uint32_t>(outputs[1]), ElementsAre(5, 6));
}

constexpr const char* kSearch = R"(
  func find(x: i32[n], out y: i32[1]) {
    var i: index = 0
    while x[i] != 7 { i = i + 1 }
    y[0] = i32(i)
  })";

TEST(Guard, ASearchThatRunsOffTheEndStops) {
  const LoweredFunc func = WithoutFaults(Guarded(ParseFunc(kSearch)));
  const auto outputs = Interpret(func, {{"x", TensorOf<int32_t>({1, 2})}}, {.max_steps = 10000});
  EXPECT_THAT(ValuesOf<int32_t>(outputs[0]), ElementsAre(2));
}

TEST(Guard, RefusesACombinerThatNeedsAGuard) {
  const LoweredFunc func = ParseFunc(R"(
    def pick(a: i32, b: i32) -> i32 {
      alloc t: i32[2]
      t[0] = a
      t[1] = b
      t[index(a)]
    }
    func f(x: i32[n], out y: i32[]) { y[] = reduce pick(i in 0..n) identity(0) { x[i] } })");
  EXPECT_THAT([&] { Guarded(func); }, ThrowsMessage<UnsupportedError>(HasSubstr("'pick'")));
}

constexpr const char* kLayouts = R"(
  func f(x: f32[n, m] layout (i, j) -> [j, i] in [m, n],
         out y: f32[n, m] layout (i, j) -> [j / 4, i, j % 4] in [(m + 3) / 4, n, 4]) {
    alloc t: f32[n, m] layout (i, j) -> [i * (m + 1) + j] in [n * (m + 1)]
    parallel i in 0..n, j in 0..m { t[i, j] = x[i, j] + 1.0 }
    parallel i in 1..n, j in 0..m { y[i, j] = t[i - 1, j] }
  })";

TEST(Guard, LowersLayoutsAndClearsPadding) {
  EXPECT_EQ(ExpectGuarded(kLayouts), Faults{});
  ExpectGuarded(R"(
    func f(x: f32[n] layout (i) -> [i * 2] in [m], out y: f32[n]) {
      parallel i in 0..n { y[i] = x[i] }
    })");
}

using GuardOnTarget = TargetTest;

TEST_P(GuardOnTarget, RaisesAnErrorForABadIndexAndThenWorksAgain) {
  const Program program = Parse(R"(
    func gather(x: f32[m], at: i64[n], out y: f32[n]) {
      parallel i in 0..n { y[i] = x[index(at[i]) * 2] }
    })");
  const Function gather = Build(program, GetParam())["gather"];
  const auto run = [&](int64_t at) {
    return ValuesOf<float>(
        gather({{"x", TensorOf<float>({1, 2, 3})}, {"at", TensorOf<int64_t>({0, at})}})[0]);
  };
  // The last two are in range once cut to 32 bits.
  for (const int64_t at : {int64_t{-1}, int64_t{2}, int64_t{1} << 31, (int64_t{1} << 32) + 1}) {
    EXPECT_THAT([&] { run(at); }, ThrowsMessage<Error>(HasSubstr("'x' is out of range"))) << at;
  }
  EXPECT_THAT(run(1), ElementsAre(1, 3));
}

TEST_P(GuardOnTarget, RunsLayouts) {
  ExpectMatches(kLayouts, GetParam(), {{{"n", 3}, {"m", 6}}, {{"n", 2}, {"m", 8}}, {{"m", 0}}});
}

CODEGEN_INSTANTIATE_FOR_TARGETS(GuardOnTarget, TestTargets());

}  // namespace
}  // namespace codegen
