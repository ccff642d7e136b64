// The eight ways in which the surface conversions of MNN 3.2 go wrong, each with the right result.

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include "codegen/codegen/build.h"
#include "codegen/ops/surface.h"
#include "common/targets.h"
#include "common/tensors.h"
#include "ops/picture.h"
#include "ops/sweep.h"

namespace codegen::ops {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// 0, 1, 2, ... that end where readable memory does, so that a CPU kernel cannot read on.
Tensor Counting(DataType type, const Shape& shape) {
  const size_t page = sysconf(_SC_PAGESIZE);
  void* pages = mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw Error("mmap failed");
  const std::shared_ptr<void> owner(pages, [page](void* start) { munmap(start, 2 * page); });
  std::byte* end = static_cast<std::byte*>(pages) + page;
  if (mprotect(end, page, PROT_NONE) != 0) throw Error("mprotect failed");
  Tensor tensor = Tensor::Wrap(end - Tensor::Empty(type, shape).bytes(), type, shape, {}, owner);
  for (int i = 0; i < tensor.size(); ++i) SetNumber(tensor, i, i);
  return tensor;
}

class SurfaceDefectTest : public TargetTest {
 protected:
  // Also interprets the fully lowered function, where any access out of range is an error.
  static Tensor Call(const LoweredFunc& func, const Arguments& arguments) {
    LoweredFunc lowered;
    const auto keep = [&](std::string_view, const LoweredFunc& after) { lowered = after; };
    const Module module = Build(Program{{func}}, GetParam(), {.after_pass = keep});
    const CheckReport report = Checker(func, std::vector{arguments}).Check(lowered, true);
    EXPECT_TRUE(report.passed()) << report.ToString();
    return module[func.name](arguments)[0];
  }

  static std::vector<float> Read(Format format, const Picture& picture, int64_t pitch) {
    const Tensor surface = Counting(kU8, {picture.batch * picture.height, pitch, 4});
    return ValuesOf<float>(Call(FromSurface(kF32, format), picture.With({{"surface", surface}})));
  }

  static std::vector<uint8_t> Write(Format format, const Picture& picture, int64_t pitch) {
    const Shape shape = {picture.batch * picture.height, pitch, 4};
    const Arguments arguments = {
        {"x", Counting(kF32, picture.ShapeIn(format))},
        {"surface", TensorOf(std::vector<uint8_t>(shape[0] * pitch * 4, 99), shape)}};
    return ValuesOf<uint8_t>(
        Call(ToSurface(kF32, format), IsPacked(format) ? picture.With(arguments) : arguments));
  }
};

TEST_P(SurfaceDefectTest, OneChannelKeepsEachPixelsOwnValue) {
  EXPECT_THAT(Read(Format::kNHWC, {1, 1, 1, 4}, 4), ElementsAre(0, 4, 8, 12));
}

TEST_P(SurfaceDefectTest, NoPixelIsReadPastTheLastRow) {
  EXPECT_THAT(Read(Format::kNCHW, {1, 1, 2, 5}, 5),
              ElementsAre(0, 4, 8, 12, 16, 20, 24, 28, 32, 36));
}

TEST_P(SurfaceDefectTest, NoElementIsReadPastTheTensor) {
  EXPECT_THAT(Write(Format::kNCHW, {1, 3, 1, 3}, 3),
              ElementsAre(0, 3, 6, 255, 1, 4, 7, 255, 2, 5, 8, 255));
}

TEST_P(SurfaceDefectTest, MissingChannelsComeFromNoNeighbour) {
  EXPECT_THAT(Write(Format::kNHWC, {1, 3, 1, 2}, 2), ElementsAre(0, 1, 2, 255, 3, 4, 5, 255));
  EXPECT_THAT(Write(Format::kNC4HW4, {1, 2, 1, 2}, 2), ElementsAre(0, 1, 0, 255, 4, 5, 0, 255));
}

TEST_P(SurfaceDefectTest, MoreThanFourChannelsAreRefused) {
  const auto refusal = ThrowsMessage<Error>(HasSubstr("`channels <= 4` does not hold"));
  const Picture picture = {1, 5, 2, 3};
  const Tensor surface = Tensor::Zeros(kU8, {2, 3, 4});
  const Module module = Build(
      Program{{FromSurface(kF32, Format::kNHWC), ToSurface(kF32, Format::kNCHW)}}, GetParam());
  EXPECT_THAT([&] { module["from_surface"](picture.With({{"surface", surface}})); }, refusal);
  const Arguments arguments = {{"x", Counting(kF32, {1, 5, 2, 3})}, {"surface", surface}};
  EXPECT_THAT([&] { module["to_surface"](arguments); }, refusal);
  EXPECT_THAT(ValuesOf<uint8_t>(surface), testing::Each(0));
}

TEST_P(SurfaceDefectTest, PaddingLanesHoldZeroAndNotAlpha) {
  for (const Format format : {Format::kNC4HW4, Format::kImage}) {
    EXPECT_THAT(Read(format, {1, 3, 1, 2}, 2), ElementsAre(0, 1, 2, 0, 4, 5, 6, 0));
  }
}

TEST_P(SurfaceDefectTest, PaddedRowsDoNotShear) {
  EXPECT_THAT(Read(Format::kNCHW, {1, 1, 3, 2}, 3), ElementsAre(0, 4, 12, 16, 24, 28));
  EXPECT_THAT(Write(Format::kNCHW, {1, 1, 2, 1}, 2),
              ElementsAre(0, 0, 0, 255, 99, 99, 99, 99, 1, 0, 0, 255, 99, 99, 99, 99));
}

// SurfaceTest runs every format that is declared. This is the one that is not.
TEST(UnknownFormatTest, IsRefusedInsteadOfWritingNothing) {
  const auto unknown = static_cast<Format>(std::size(kFormats));
  const auto refusal = ThrowsMessage<Error>(HasSubstr("there is no format 5"));
  EXPECT_THAT([&] { FromSurface(kF32, unknown); }, refusal);
  EXPECT_THAT([&] { ToSurface(kF32, unknown); }, refusal);
}

CODEGEN_INSTANTIATE_FOR_TARGETS(SurfaceDefectTest, FewOpsTargets());

}  // namespace
}  // namespace codegen::ops
