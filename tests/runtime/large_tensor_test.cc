#include <algorithm>

#include "common/environment.h"
#include "runtime/runtime_test.h"

namespace codegen {
namespace {

using LargeTensors = TargetTest;
CODEGEN_INSTANTIATE_FOR_TARGETS(LargeTensors, TestTargets());

TEST_P(LargeTensors, BeyondTwoToThe31AreRightOrRefused) {
  if (!IsFullRun()) GTEST_SKIP() << "it takes some 8 GiB, and runs with ./dev test --full";
  const Module module = Build(Parse(R"(
    func mirror(x: u8[r, c], out y: u8[r, c], out total: i64[]) {
      parallel i in 0..r, j in 0..c { y[i, j] = x[r - 1 - i, j] + 1 }
      total[] = reduce add(i in 0..r, j in 0..c) { i64(x[i, j]) }
    })"),
                              GetParam());
  constexpr int64_t kRows = 32771;
  constexpr int64_t kColumns = 65537;
  const auto value_in = [](int64_t row) { return static_cast<uint8_t>(row % 251); };
  const Tensor x = Tensor::Empty(kU8, {kRows, kColumns});
  int64_t total = 0;
  for (int64_t row = 0; row < kRows; ++row) {
    std::fill_n(x.data<uint8_t>() + row * kColumns, kColumns, value_in(row));
    total += value_in(row) * kColumns;
  }
  std::vector<Tensor> outputs;
  try {
    outputs = module["mirror"]({{"x", x}});
  } catch (const Error& refusal) {
    EXPECT_THAT(GetParam(), testing::Not(testing::AnyOf("c", "llvm", "cuda"))) << refusal.what();
    return;
  }
  EXPECT_THAT(ValuesOf<int64_t>(outputs[1]), testing::ElementsAre(total));
  const Tensor y = outputs[0].CopyTo();
  for (int64_t row = 0; row < kRows; ++row) {
    const std::string expected(kColumns, static_cast<char>(value_in(kRows - 1 - row) + 1));
    ASSERT_TRUE(expected == std::string_view(y.data<char>() + row * kColumns, kColumns)) << row;
  }
}

}  // namespace
}  // namespace codegen
