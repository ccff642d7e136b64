#include <numeric>

#include "common/environment.h"
#include "pitfalls/pitfall.h"

namespace codegen {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Buffers : public PitfallTest {};

constexpr const char* kAddOne = R"(
  func f(x: f32[n], out y: f32[n]) { parallel i in 0..n { y[i] = x[i] + 1.0 } })";
constexpr const char* kAddOneToRows = R"(
  func f(x: f32[n, c], out y: f32[n, c]) {
    parallel i in 0..n, j in 0..c { y[i, j] = x[i, j] + 1.0 }
  })";

// Pages that are never touched cost nothing, so on a CPU this needs little memory.
TEST_P(Buffers, AFlatIndexBeyond32BitsIsRightOrRefused) {
  const bool is_cpu = !IsInterpreter() && target().execution == Execution::kTasks;
  if (!is_cpu && !IsFullRun()) GTEST_SKIP() << "copies 3 GiB, so only a full run has it";
  const Function function = Compile("func f(inout y: i8[3, n]) where n > 5 { y[2, 5] = 7 }");
  const Tensor y = Tensor::Empty(kI8, {3, int64_t{1} << 30});
  y.data<int8_t>()[2147483653] = 0;
  try {
    function({{"y", y}});
  } catch (const Error& error) {
    EXPECT_FALSE(is_cpu) << error.what();
    EXPECT_THAT(error.what(), testing::ContainsRegex("too large|32|allocat"));
    return;
  }
  EXPECT_EQ(y.data<int8_t>()[2147483653], 7);
}

TEST_P(Buffers, AGuardedLoadStaysLazy) {
  for (const std::string binding : {"", "vectorized"}) {
    const std::string text = "func f(a: i32[3], out y: i32[5]) { parallel i in 0..5 " + binding +
                             " { y[i] = if i >= 1 && i <= 3 { a[i - 1] } else { 0 } } }";
    const Arguments arguments = {{"a", TensorOf<int32_t>({4, 5, 6})}};
    EXPECT_EQ(Result<int32_t>(text, arguments), (Ints{0, 4, 5, 6, 0}));
    // Only the interpreter sees a read that changes nothing.
    BuildOptions options;
    options.after_pass = [&](const std::string& pass, const LoweredFunc& func) {
      EXPECT_NO_THROW(Interpret(func, arguments)) << pass;
    };
    Emit(Parse(text), target(), options);
  }
}

TEST_P(Buffers, AVectorTailWritesNothingBeyondItsRow) {
  const char* text = R"(
    func f(x: f32[n, m, c], out y: f32[n, c]) {
      parallel i in 0..n, block in 0..(c + 3) / 4 {
        parallel lane in 0..4 vectorized {
          let j = block * 4 + lane
          if j < c { y[i, j] = reduce add(k in 0..m) { x[i, k, j] } }
        }
      }
    })";
  Floats x(36, 1);
  std::fill(x.begin() + 18, x.end(), 2);
  Floats y(16, -9);
  Call(text, {{"x", TensorOf(x, {2, 3, 6})}, {"y", Tensor::Wrap(y.data(), kF32, {2, 6})}});
  EXPECT_EQ(y, (Floats{3, 3, 3, 3, 3, 3, 6, 6, 6, 6, 6, 6, -9, -9, -9, -9}));
}

TEST_P(Buffers, SharedMemoryIsReusedOnlyAfterABarrier) {
  // The first leaves the barriers to the compiler; the second has its own.
  const char* scheduled_by_rules = R"(
    func f(x: i32[64, 128], out y: i32[64, 128]) {
      for r in 0..64 {
        let sum = reduce add(t in 0..128) { x[r, t] }
        parallel t in 0..128 { y[r, t] = sum }
      }
    })";
  const char* by_hand = R"(
    func f(x: i32[64, 128], out y: i32[64, 128]) {
      parallel g in 0..1 on group.x {
        alloc partial: i32[128] shared
        parallel t in 0..128 on thread.x {
          for r in 0..64 {
            partial[t] = x[r, t]
            barrier
            for step in 0..7 {
              let half = 64 >> step
              if t < half { partial[t] = partial[t] + partial[t + half] }
              barrier
            }
            y[r, t] = partial[0]
            barrier
          }
        }
      }
    })";
  Ints x(64 * 128);
  Ints expected(x.size());
  for (int i = 0; i < 64 * 128; ++i) expected[i] = 128 * (x[i] = i / 128 + 1);
  const Arguments arguments = {{"x", TensorOf(x, {64, 128})}};
  EXPECT_EQ(Result<int32_t>(scheduled_by_rules, arguments), expected);
  if (target().fragments == FragmentUse::kOnly) {
    EXPECT_THROW(Compile(by_hand), UnsupportedError);
    return;
  }
  const Function function = Compile(by_hand);
  for (int run = 0; run < 5; ++run) EXPECT_EQ(ValuesOf<int32_t>(function(arguments)[0]), expected);
}

TEST_P(Buffers, EmptyTensors) {
  const char* text = R"(
    func f(x: f32[n, c], out y: f32[n, c], out sums: f32[c], out padded: f32[n + 1, c]) {
      parallel i in 0..n, j in 0..c { y[i, j] = x[i, j] + 1.0 }
      parallel j in 0..c { sums[j] = reduce add(i in 0..n) { x[i, j] } }
      parallel i in 0..n + 1, j in 0..c { padded[i, j] = if i < n { x[i, j] } else { 7.0 } }
    })";
  const std::vector<Tensor> outputs = Call(text, {{"x", Tensor::Empty(kF32, {0, 3})}});
  EXPECT_EQ(outputs[0].shape(), (Shape{0, 3}));
  EXPECT_EQ(ValuesOf<float>(outputs[1]), Floats(3, 0));
  EXPECT_EQ(outputs[2].shape(), (Shape{1, 3}));
  EXPECT_EQ(ValuesOf<float>(outputs[2]), Floats(3, 7));
}

TEST_P(Buffers, StridesAndOffsetsAreHonoured) {
  const Tensor b = TensorOf<float>({0, 1, 2, 3, 4, 5});
  const auto add_one = [function = Compile(kAddOne)](const Tensor& x) {
    return ValuesOf<float>(function({{"x", x}})[0]);
  };
  EXPECT_EQ(add_one(Tensor::Wrap(b.data<float>(), kF32, {3}, {2})), (Floats{1, 3, 5}));
  EXPECT_EQ(add_one(Tensor::Wrap(b.data<float>() + 1, kF32, {4})), (Floats{2, 3, 4, 5}));
  EXPECT_EQ(add_one(Tensor(b.device(), b.memory(), kF32, {4}, {}, 4)), (Floats{2, 3, 4, 5}));
  EXPECT_EQ(
      Result<float>(kAddOneToRows, {{"x", Tensor::Wrap(b.data<float>(), kF32, {1, 6}, {1, 1})}}),
      (Floats{1, 2, 3, 4, 5, 6}));
}

TEST_P(Buffers, AnOutputThatAliasesAnInputIsRefused) {
  const Function function =
      Compile("func f(x: f32[4], out y: f32[4]) { parallel i in 0..4 { y[i] = x[3 - i] } }");
  const Tensor x = TensorOf<float>({1, 2, 3, 4});
  const Arguments arguments = {{"x", x}, {"y", x}};
  EXPECT_THAT([&] { function(arguments); }, ThrowsMessage<Error>(HasSubstr("overlap")));
  EXPECT_EQ(ValuesOf<float>(x), (Floats{1, 2, 3, 4}));
}

TEST_P(Buffers, ADimensionLongerThanATexturesSide) {
  Floats x(70001);
  std::iota(x.begin(), x.end(), 0.0F);
  const Floats y = Result<float>(kAddOne, {{"x", TensorOf(x)}});
  std::iota(x.begin(), x.end(), 1.0F);
  EXPECT_EQ(y, x);
}

TEST_P(Buffers, IndicesAreNotComputedInFloat) {
  const char* text = R"(
    func f(x: u16[n, c], at: index, out y: u16[]) { y[] = x[at / c, at % c] })";
  const Tensor x = Tensor::Empty(kU16, {4100, 4100});
  uint16_t* data = x.data<uint16_t>();
  std::iota(data, data + 4100, uint16_t{0});
  for (int64_t row = 1; row < 4100; ++row) std::copy_n(data, 4100, data + row * 4100);
  EXPECT_EQ(Result<uint16_t>(text, {{"x", x}, {"at", 16777217}})[0], 17);
}

TEST_P(Buffers, SpareLanesOfATexelTakeNoPartInAFold) {
  const char* text = R"(
    func f(a: f32[n], b: f32[n], out y: f32[2]) {
      y[0] = reduce add(i in 0..n) { exact(a[i] / b[i]) }
      y[1] = reduce max(i in 0..n) { -a[i] }
    })";
  EXPECT_EQ(
      Result<float>(text, {{"a", TensorOf<float>({2, 6, 12})}, {"b", TensorOf<float>({1, 2, 3})}}),
      (Floats{9, -2}));
}

CODEGEN_INSTANTIATE_FOR_TARGETS(Buffers, InterpreterAndTargets());

}  // namespace
}  // namespace codegen
