#include "codegen/support/data_type.h"

#include <gtest/gtest.h>

#include <cmath>

#include "support/float_bits.h"

namespace codegen {
namespace {

TEST(DataType, NamesRoundTrip) {
  for (const DataType type : kTensorTypes) {
    EXPECT_EQ(DataType::FromString(type.ToString()), type);
    EXPECT_EQ(DataType::FromString(type.WithLanes(4).ToString()), type.WithLanes(4));
  }
  EXPECT_EQ(DataType::FromString("indexx16"), kIndex.WithLanes(16));
  for (const char* name : {"f", "f32x", "f32x1", "f32x65", "f32x04", "i7", "f32y4"}) {
    EXPECT_FALSE(DataType::FromString(name)) << name;
  }
}

TEST(FloatBits, RoundsToNearestEven) {
  EXPECT_EQ(RoundToType(65519, kF16), 65504);
  EXPECT_EQ(RoundToType(65520, kF16), INFINITY);
  EXPECT_EQ(RoundToType(-1e300, kF16), -INFINITY);
  EXPECT_EQ(RoundToType(2049, kF16), 2048);
  EXPECT_EQ(RoundToType(2051, kF16), 2052);
  EXPECT_EQ(RoundToType(0x1p-25, kF16), 0);
  EXPECT_EQ(RoundToType(0x1.1p-25, kF16), 0x1p-24);
  EXPECT_EQ(RoundToType(257, kBF16), 256);
  EXPECT_EQ(RoundToType(259, kBF16), 260);
}

TEST(FloatBits, EveryHalfRoundTrips) {
  for (const DataType type : {kF16, kBF16}) {
    for (uint64_t bits = 0; bits < 0x10000; ++bits) {
      const double value = FloatFromBits(bits, type);
      if (std::isnan(value)) continue;
      ASSERT_EQ(FloatToBits(value, type), bits);
    }
  }
}

}  // namespace
}  // namespace codegen
