// examples/vulkan, which ctest builds before it runs this.

#include <gmock/gmock.h>

#include <algorithm>

#include "codegen/codegen/backend.h"
#include "codegen/support/file.h"
#include "common/environment.h"
#include "common/expect.h"
#include "common/tensors.h"

namespace codegen {
namespace {

class Vulkan : public testing::Test {
 protected:
  void SetUp() override { LoadPlugin(BinaryDir() / "vulkan/libcodegen_vulkan.so"); }
};

TEST_F(Vulkan, RunsEveryExampleWithAndWithoutItsOptionalFeatures) {
  for (const auto& entry : std::filesystem::directory_iterator(SourceDir() / "examples")) {
    if (entry.path().extension() != ".ir") continue;
    for (const char* target : {"vulkan", "vulkan:features=minimal"}) {
      ExpectMatches(ParseFile(entry.path()), target);
    }
  }
}

TEST_F(Vulkan, RowsLongerThanTheLoopCap) {
  ExpectMatches(ParseFile(SourceDir() / "examples/softmax.ir"), "vulkan",
                {{{"n", 2}, {"c", 70001}}});
}

// More launches than one batch holds. Their inputs and their module are gone before they run.
TEST_F(Vulkan, PendingLaunchesKeepWhatTheyUse) {
  const auto device = OpenDevice("vulkan");
  const Tensor y = Tensor::Zeros(kI32, {2}, device);
  {
    const Program program = Parse(
        "func add(x: i32[n], k: i32, inout y: i32[n]) {\n"
        "  parallel i in 0..n { y[i] = y[i] + k * x[i] }\n}");
    const Function add = Build(program, "vulkan")["add"];
    std::vector<Tensor> inputs;
    for (int k = 0; k < 200; ++k) inputs.push_back(TensorOf<int32_t>({1, -2}).CopyTo(device));
    for (int k = 0; k < 200; ++k) add({{"x", inputs[k]}, {"k", k}, {"y", y}});
  }
  EXPECT_THAT(ValuesOf<int32_t>(y), testing::ElementsAre(19900, -39800));
}

TEST_F(Vulkan, AMissingDeviceIsNamed) {
  EXPECT_THAT([] { OpenDevice("vulkan:device=99"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("no device 99")));
}

int64_t CountLines(std::initializer_list<const char*> files) {
  int64_t lines = 0;
  for (const char* file : files) lines += std::ranges::count(ReadFile(SourceDir() / file), '\n');
  return lines;
}

// If a backend outgrows these, something generic belongs in the framework.
TEST(NewBackends, FitTheBudgetThatTheManualPromises) {
  EXPECT_LE(CountLines({"examples/vulkan/generator.cc"}), 300);
  EXPECT_LE(CountLines({"examples/vulkan/device.cc", "examples/vulkan/spirv.cc",
                        "examples/vulkan/vulkan_backend.h"}),
            400);
}

}  // namespace
}  // namespace codegen
