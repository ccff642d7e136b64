#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "interp/run.h"

namespace codegen {
namespace {

using Kind = InterpretError::Kind;
using testing::HasSubstr;

// The line to blame is the one marked `# here`.
void ExpectError(const std::string& text, Kind kind, const std::string& message) {
  const auto mark = text.begin() + static_cast<std::ptrdiff_t>(text.find("# here"));
  try {
    Interpret(FirstFunction(text), {}, {.max_steps = 100000});
    ADD_FAILURE() << "no error in " << text;
  } catch (const InterpretError& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    EXPECT_EQ(error.location().line, std::count(text.begin(), mark, '\n') + 1) << error.what();
    EXPECT_THAT(error.message(), HasSubstr(message));
  }
}

TEST(Errors, AnIndexBeyondItsOwnDimension) {
  ExpectError(R"(
    func f(out y: i32[3, 4]) {
      y[0, 0] = 1
      for j in 0..5 { y[1, j] = 2 }  # here
    })",
              Kind::kOutOfRange, "y[1, 4] is out of range: the shape is [3, 4]");
}

TEST(Errors, SelectEvaluatesBothSides) {
  ExpectError(R"(
    func f(out y: i32[2]) {
      y[0] = 1
      for i in 0..2 {
        let lazy = if i > 0 { y[i - 1] } else { 0 }
        y[i] = select(i > 0, y[i - 1], lazy)  # here
      }
    })",
              Kind::kOutOfRange, "y[-1]");
}

TEST(Errors, UnwrittenReadsNameTheLoad) {
  ExpectError(R"(
    func f(out y: i32[]) {
      alloc t: i32[2]
      t[0] = 1
      let v = t[1]  # here
      y[] = t[0] + v
    })",
              Kind::kUnwrittenRead, "'t'");
  ExpectError(R"(
    func f(out y: i32[2]) {
      y[0] = y[1]  # here
    })",
              Kind::kUnwrittenRead, "'y'");
}

TEST(Errors, AnAllocationBelongsToOneIteration) {
  ExpectError(R"(
    func f(out y: i32[2]) {
      for i in 0..2 {
        alloc t: i32[1]
        if i == 0 { t[0] = 1 }
        y[i] = t[0]  # here
      }
    })",
              Kind::kUnwrittenRead, "never written");
}

TEST(Errors, Races) {
  ExpectError(R"(
    func f(out y: i32[2]) {
      parallel i in 0..4 {
        y[i / 2] = 1  # here
      }
    })",
              Kind::kRace, "writes y[0], which another parallel iteration writes");
  ExpectError(R"(
    func f(out y: i32[5]) {
      parallel i in 0..5 { y[i] = 0 }
      parallel i in 0..4 {
        let next = y[i + 1]
        y[i] = next  # here
      }
    })",
              Kind::kRace, "reads at line 5");
  ExpectError(R"(
    func f(out y: i32[]) {
      var total: i32 = 0
      parallel i in 0..4 {
        total = total + 1  # here
      }
      y[] = total
    })",
              Kind::kRace, "'total'");
  ExpectError(R"(
    func f(out y: i32[3]) {
      y[0] = 0
      parallel i in 1..3 {
        y[i] = y[0]  # here
        atomic add(y[0], 1)
      }
    })",
              Kind::kRace, "updates");
}

TEST(Errors, SharedMemoryReusedWithoutABarrier) {
  ExpectError(R"(
    func f(out y: i32[2, 4]) {
      parallel g in 0..1 on group.x {
        alloc s: i32[4] shared
        parallel t in 0..4 on thread.x {
          for r in 0..2 {
            s[t] = i32(r)
            barrier
            y[r, t] = s[3 - t]  # here
          }
        }
      }
    })",
              Kind::kRace, "writes at line 7");
}

TEST(Errors, DivergentBarrier) {
  ExpectError(R"(
    func f(out y: i32[4]) {
      parallel g in 0..1 on group.x, t in 0..4 on thread.x {
        if t < 3 {
          barrier  # here
        }
        y[t] = 0
      }
    })",
              Kind::kDivergentBarrier, "thread 3");
}

TEST(Errors, IndexOverflowFaultsAndEndlessLoops) {
  ExpectError(R"(
    func f(out y: i64[]) {
      let big = 4611686018427387904
      y[] = i64(big * 2)  # here
    })",
              Kind::kIndexOverflow, "overflows");
  ExpectError(R"(
    func f() {
      fault "no good"  # here
    })",
              Kind::kFault, "no good");
  ExpectError(R"(
    func f() {
      while true {}  # here
    })",
              Kind::kStepLimit, "still running");
}

TEST(Errors, WrongArgumentsAreNamedAndNothingIsWritten) {
  const LoweredFunc func = FirstFunction(R"(
    func f(x: i32[n], k: u8, out y: i32[n]) where n % 2 == 0 {
      for i in 0..n { y[i] = x[i + index(k)] }
    })");
  const Tensor x = TensorOf<int32_t>({1, 2});
  const Tensor y = TensorOf<int32_t>({8, 9});
  const std::pair<Arguments, const char*> cases[] = {
      {{{"k", 0}}, "'x' is missing"},
      {{{"x", TensorOf<float>({1, 2})}, {"k", 0}}, "'x' must be i32[n], not f32[2]"},
      {{{"x", x}, {"k", 256}}, "'k'"},
      {{{"x", x}, {"k", 0}, {"z", 0}}, "no parameter 'z'"},
      {{{"x", TensorOf<int32_t>({1})}, {"k", 0}}, "where n % 2 == 0"},
      {{{"x", x}, {"k", 0}, {"y", x}}, "overlaps"},
      {{{"x", x}, {"k", 1}, {"y", y}}, "x[2] is out of range"}};
  for (const auto& test : cases) {
    EXPECT_THAT([&] { Interpret(func, test.first); },
                testing::ThrowsMessage<Error>(HasSubstr(test.second)));
  }
  EXPECT_EQ(ValuesOf<int32_t>(y), (std::vector<int32_t>{8, 9}));
}

TEST(Errors, AHugeAllocationIsRefused) {
  EXPECT_THAT([] { Interpret(FirstFunction("func f() { alloc t: f32[1000000, 1000000] }"), {}); },
              testing::ThrowsMessage<Error>(HasSubstr("too large")));
}

}  // namespace
}  // namespace codegen
