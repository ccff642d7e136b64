// Calls generated entry points as a user does, through the header that CMake made of checks.ir.

#include "checks.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <numeric>
#include <thread>
#include <vector>

#ifdef CODEGEN_HAS_LLVM
#include "object_checks.h"
#endif

namespace codegen {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

struct Entries {
  const char* name;
  decltype(c_pad)* pad;
  decltype(c_look_up)* look_up;
  decltype(c_copy_rows)* copy_rows;
  decltype(c_sums_backwards)* sums_backwards;
};

template <typename T>
struct Array {
  std::vector<T> values;
  std::vector<int64_t> shape;
  cg_tensor tensor{values.data(), std::is_same_v<T, float> ? CG_F32 : CG_I32,
                   static_cast<int32_t>(shape.size()), shape.data(), nullptr};
};

class EntryTest : public testing::TestWithParam<Entries> {
 protected:
  // A refused call writes nothing.
  void ExpectRefusal(cg_status status, const std::string& message, int64_t by = 1) {
    EXPECT_EQ(GetParam().pad(&x_.tensor, by, &y_.tensor, nullptr), status);
    ASSERT_EQ(GetParam().pad(&x_.tensor, by, &y_.tensor, &context_), status);
    EXPECT_THAT(context_.message, HasSubstr(message));
    EXPECT_THAT(y_.values, Each(9));
  }

  Array<float> x_{{1, 2, 3, 4}, {2, 2}};
  Array<float> y_{std::vector<float>(6, 9), {2, 3}};
  cg_context context_{};
};

TEST_P(EntryTest, RunsWithoutAContext) {
  EXPECT_EQ(GetParam().pad(&x_.tensor, 1, &y_.tensor, nullptr), CG_OK);
  EXPECT_THAT(y_.values, ElementsAre(1, 2, 0, 3, 4, 0));
}

TEST_P(EntryTest, EmptyTensorsNeedNoData) {
  x_.shape[0] = y_.shape[0] = 0;
  x_.tensor.data = y_.tensor.data = nullptr;
  EXPECT_EQ(GetParam().pad(&x_.tensor, 1, &y_.tensor, nullptr), CG_OK);
}

TEST_P(EntryTest, RefusesTheWrongKindOfTensor) {
  EXPECT_EQ(GetParam().pad(nullptr, 1, &y_.tensor, nullptr), CG_BAD_TYPE);
  const cg_tensor right = x_.tensor;
  x_.tensor.type = CG_I32;
  ExpectRefusal(CG_BAD_TYPE, "'x' must be f32[n, c]");
  (x_.tensor = right).rank = 1;
  ExpectRefusal(CG_BAD_TYPE, "'x'");
  (x_.tensor = right).shape = nullptr;
  ExpectRefusal(CG_BAD_TYPE, "'x'");
}

TEST_P(EntryTest, RefusesWrongSizes) {
  ExpectRefusal(CG_BAD_SHAPE, "'y'", 2);
  ExpectRefusal(CG_PRECONDITION, "by >= 0", -1);
  ExpectRefusal(CG_BAD_SHAPE, "'y'", INT64_MAX);
  x_.shape[0] = y_.shape[0] = -2;
  ExpectRefusal(CG_BAD_SHAPE, "'x' makes n negative");
  x_.shape[0] = y_.shape[0] = int64_t{1} << 62;
  ExpectRefusal(CG_TOO_LARGE, "overflows");
}

TEST_P(EntryTest, RefusesBadPointers) {
  x_.tensor.data = nullptr;
  ExpectRefusal(CG_BAD_POINTER, "'x'");
  x_.tensor.data = reinterpret_cast<char*>(x_.values.data()) + 2;
  ExpectRefusal(CG_BAD_POINTER, "'x'");
  x_.tensor.data = &y_.values[5];
  ExpectRefusal(CG_OVERLAP, "'y' is written, but overlaps 'x'");
}

TEST_P(EntryTest, TakesOnlyDenseStridesForADenseParameter) {
  std::vector<int64_t> strides = {1, 2};
  x_.tensor.strides = strides.data();
  ExpectRefusal(CG_BAD_LAYOUT, "'x' must be dense");
  strides = {77, 1};
  x_.shape[0] = y_.shape[0] = 1;
  EXPECT_EQ(GetParam().pad(&x_.tensor, 1, &y_.tensor, nullptr), CG_OK);
  EXPECT_THAT(y_.values, ElementsAre(1, 2, 0, 9, 9, 9));
}

TEST_P(EntryTest, BindsDeclaredStrides) {
  Array<int> x{{1, 2, 0, 3, 4}, {2, 2}};
  Array<int> y{{0, 0, 0, 0}, {2, 2}};
  const auto copy = [&](std::vector<int64_t> from, std::vector<int64_t> to) {
    x.tensor.strides = from.data();
    y.tensor.strides = to.data();
    return GetParam().copy_rows(&x.tensor, &y.tensor, nullptr);
  };
  EXPECT_EQ(copy({3, 1}, {1, 2}), CG_OK);
  EXPECT_THAT(y.values, ElementsAre(1, 3, 2, 4));
  EXPECT_EQ(copy({}, {}), CG_OK);
  EXPECT_THAT(y.values, ElementsAre(1, 2, 0, 3));
  EXPECT_EQ(copy({1, 2}, {}), CG_BAD_LAYOUT);
  EXPECT_EQ(copy({-2, 1}, {}), CG_BAD_LAYOUT);
  EXPECT_EQ(copy({}, {1, 1}), CG_OVERLAP);
}

TEST_P(EntryTest, ReportsAnIndexOutOfRange) {
  Array<int> table{{5, 6}, {2}};
  Array<int> ids{{1, 2, 0}, {3}};
  Array<int> y{{9, 9, 9}, {3}};
  ASSERT_EQ(GetParam().look_up(&table.tensor, &ids.tensor, &y.tensor, &context_), CG_FAULT);
  EXPECT_THAT(context_.message, HasSubstr("table"));
  EXPECT_THAT(y.values, ElementsAre(6, 0, 5));
}

TEST_P(EntryTest, AsksForItsWorkspaceAndStaysInside) {
  Array<int> x{{1, 2, 3}, {3}};
  Array<int> y{{9, 9, 9}, {3}};
  const auto call = [&] { return GetParam().sums_backwards(&x.tensor, &y.tensor, &context_); };
  EXPECT_EQ(GetParam().sums_backwards(&x.tensor, &y.tensor, nullptr), CG_NEEDS_WORKSPACE);
  ASSERT_EQ(call(), CG_NEEDS_WORKSPACE);
  std::vector<char> memory(context_.workspace_needed + 2, 7);
  context_.workspace = &memory[1];
  context_.workspace_bytes = context_.workspace_needed - 1;
  EXPECT_EQ(call(), CG_NEEDS_WORKSPACE);
  EXPECT_THAT(y.values, Each(9));
  ++context_.workspace_bytes;
  EXPECT_EQ(call(), CG_OK);
  EXPECT_THAT(y.values, ElementsAre(6, 3, 1));
  EXPECT_EQ(memory.front(), 7);
  EXPECT_EQ(memory.back(), 7);
  context_.workspace = x.values.data();
  EXPECT_EQ(call(), CG_OVERLAP);
}

TEST_P(EntryTest, SpreadsTasksOverTheCallersThreads) {
  constexpr int64_t kColumns = 1000003;
  Array<float> x{std::vector<float>(kColumns), {1, kColumns}};
  Array<float> y{std::vector<float>(kColumns), {1, kColumns}};
  std::iota(x.values.begin(), x.values.end(), 1);
  int32_t asked = 0;
  context_.threads = 3;
  context_.pool = &asked;
  context_.parallel_for = [](void* pool, int32_t count, void (*work)(void*, int32_t), void* job) {
    *static_cast<int32_t*>(pool) = count;
    std::vector<std::jthread> threads;
    for (int32_t i = 0; i < count; ++i) threads.emplace_back(work, job, i);
  };
  EXPECT_EQ(GetParam().pad(&x.tensor, 0, &y.tensor, &context_), CG_OK);
  EXPECT_EQ(asked, 3);
  EXPECT_TRUE(x.values == y.values);
}

constexpr Entries kForms[] = {
    {"c", c_pad, c_look_up, c_copy_rows, c_sums_backwards},
#ifdef CODEGEN_HAS_LLVM
    {"object", object_pad, object_look_up, object_copy_rows, object_sums_backwards},
#endif
};

INSTANTIATE_TEST_SUITE_P(, EntryTest, testing::ValuesIn(kForms),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace codegen
