#include <gtest/gtest.h>

#include <memory>

#include "codegen/runtime/driver_support.h"

namespace codegen {
namespace {

class Pool : public testing::Test {
 protected:
  static constexpr size_t kCapacity = 1 << 20;

  std::shared_ptr<std::byte> FromDevice(size_t bytes) {
    if (held_ + bytes > kCapacity) throw Error("the device is full");
    held_ += bytes;
    return {new std::byte[bytes], [this, bytes](const std::byte* data) {
              held_ -= bytes;
              delete[] data;
            }};
  }

  size_t held_ = 0;
  MemoryPool pool_{[this](size_t bytes) { return FromDevice(bytes); }};
};

TEST_F(Pool, ReusesOnlyWhatIsReleased) {
  std::shared_ptr<Memory> first = pool_.Allocate(1000);
  const std::byte* address = PointerMemory::Of(*first);
  const std::shared_ptr<Memory> second = pool_.Allocate(1000);
  EXPECT_NE(PointerMemory::Of(*second), address);
  first = nullptr;
  EXPECT_EQ(PointerMemory::Of(*pool_.Allocate(1000)), address);
}

TEST_F(Pool, GivesBackWhatItKeepsWhenTheDeviceIsFull) {
  pool_.Allocate(kCapacity / 4);
  EXPECT_EQ(pool_.Allocate(kCapacity)->bytes(), kCapacity);
  EXPECT_THROW(pool_.Allocate(2 * kCapacity), Error);
  EXPECT_EQ(held_, 0);
}

}  // namespace
}  // namespace codegen
