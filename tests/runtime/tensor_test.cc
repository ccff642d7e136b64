#include <numeric>
#include <random>
#include <set>

#include "runtime/runtime_test.h"
#include "runtime/strides.h"

namespace codegen {
namespace {

using testing::ElementsAre;

TEST(Tensor, RefusesWhatCannotExist) {
  EXPECT_ERROR(Tensor::Empty(kF32, {2, -1}), "f32[2, -1]");
  EXPECT_THROW(Tensor::Empty(kF32, {int64_t{1} << 40, int64_t{1} << 40}), Error);
  EXPECT_ERROR(Tensor::Empty(kU8, {int64_t{1} << 59}), "cannot allocate");
  EXPECT_ERROR(Tensor::Wrap(nullptr, kF32, {1}), "null");
  const Tensor four = Floats({1, 2, 3, 4});
  EXPECT_THROW(ViewOf(four, 0, {1000}), Error);
  EXPECT_THROW(ViewOf(four, 0, {2}, {-1}), Error);
  EXPECT_THROW(ViewOf(four, 0, {2, 2}, {1}), Error);
  EXPECT_THROW(four.CopyFrom(Floats({1, 2})), Error);
}

TEST(Scalar, FitsExactlyUnlessItBecomesAFloat) {
  EXPECT_EQ(Scalar(-1).BitsAs(kI8), ~uint64_t{0});
  EXPECT_EQ(Scalar(3.0).BitsAs(kU8), 3U);
  EXPECT_EQ(Scalar(2049).BitsAs(kF16), 0x6800U);
  EXPECT_THROW(Scalar(-1).BitsAs(kU64), Error);
  EXPECT_THROW(Scalar(128).BitsAs(kI8), Error);
  EXPECT_THROW(Scalar(0.5).BitsAs(kI32), Error);
  EXPECT_THROW(Scalar(2).BitsAs(kBool), Error);
}

TEST(Overlap, AgreesWithListingEveryElement) {
  const Tensor base = Tensor::Empty(kF32, {200});
  std::mt19937 random(1);
  const auto pick = [&](int low, int high) {
    return low + static_cast<int64_t>(random() % (high - low + 1));
  };
  const auto view = [&] {
    return ViewOf(base, pick(90, 110), {pick(0, 4), pick(1, 4)}, {pick(-9, 9), pick(-9, 9)});
  };
  const auto places = [](const Tensor& t) {
    std::set<int64_t> all;
    for (int64_t i = 0; i < t.size(); ++i) {
      all.insert(t.byte_offset() / 4 + i / t.shape()[1] * t.strides()[0] +
                 i % t.shape()[1] * t.strides()[1]);
    }
    return all;
  };
  for (int trial = 0; trial < 3000; ++trial) {
    const Tensor a = view();
    const Tensor b = view();
    std::set<int64_t> both = places(a);
    ASSERT_EQ(OverlapsItself(a.shape(), a.strides()), std::ssize(both) < a.size()) << trial;
    std::set<int64_t> others = places(b);
    both.merge(others);
    ASSERT_EQ(Overlap(a, b), !others.empty()) << trial;
  }
}

using DeviceTensors = TargetTest;
CODEGEN_INSTANTIATE_FOR_TARGETS(DeviceTensors, TestTargets());

TEST_P(DeviceTensors, CopyThroughViews) {
  const Tensor tensor = Floats({0, 1, 2, 3, 4, 5}).CopyTo(OpenDevice(GetParam()));
  EXPECT_THAT(ValuesOf<float>(ViewOf(tensor, 0, {3, 2}, {1, 3})), ElementsAre(0, 3, 1, 4, 2, 5));
  ViewOf(tensor, 5, {3}, {-2}).CopyFrom(Floats({7, 8, 9}));
  EXPECT_THAT(ValuesOf<float>(tensor.CopyTo(tensor.device())), ElementsAre(0, 9, 2, 8, 4, 7));
  ViewOf(tensor, 1, {5}).CopyFrom(ViewOf(tensor, 0, {5}));
  EXPECT_THAT(ValuesOf<float>(tensor), ElementsAre(0, 0, 9, 2, 8, 4));
}

TEST_P(DeviceTensors, EmptyZeroedAndOversized) {
  const std::shared_ptr<Device> device = OpenDevice(GetParam());
  EXPECT_THAT(ValuesOf<uint8_t>(Tensor::Zeros(kU8, {3}, device)), ElementsAre(0, 0, 0));
  EXPECT_EQ(Tensor::Zeros(kF32, {0, 3}, device).CopyTo().shape(), Shape({0, 3}));
  EXPECT_ERROR(Tensor::Empty(kU8, {int64_t{1} << 59}, device), "cannot allocate");
}

}  // namespace
}  // namespace codegen
