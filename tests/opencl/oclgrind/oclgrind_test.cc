// Runs kernels in Oclgrind, which reports races, divergent barriers and stray accesses only in its
// log. It is a program of its own because Oclgrind cannot share a process with OpenGL.

#include <cstdlib>
#include <filesystem>

#include "codegen/support/file.h"
#include "opencl/opencl_test.h"

namespace codegen {
namespace {

class Oclgrind : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_THAT(OpenDevice("opencl")->info().details, testing::HasSubstr("Oclgrind"));
    read_ = Log().size();
  }
  std::string NewFindings() const { return Log().substr(read_); }

  void ExpectClean(const Program& program, const std::string& target,
                   const std::vector<Sizes>& sizes) {
    const Module module = Build(program, target);
    for (const LoweredFunc& func : program.functions) {
      for (const Sizes& size : sizes) {
        const CheckReport report =
            Checker(func, {.sizes = size, .styles = {InputStyle::kSmallIntegers}}).Check(module);
        EXPECT_TRUE(report.passed()) << func.name << " on " << target << ": " << report.failure;
        ASSERT_EQ(NewFindings(), "") << func.name << " on " << target;
      }
    }
  }

 private:
  static std::string Log() {
    const char* path = std::getenv("OCLGRIND_LOG");
    return path != nullptr && std::filesystem::exists(path) ? ReadFile(path, int64_t{1} << 30) : "";
  }

  size_t read_ = 0;
};

TEST_F(Oclgrind, SeesARace) {
  const std::shared_ptr<Device> device = OpenDevice("opencl");
  DeviceCode code;
  code.source = "__kernel void race(__global int* y) { y[0] = get_global_id(0); }";
  const std::shared_ptr<Memory> y = device->AllocatePadded(4);
  const KernelParam param = {"y", ParamKind::kBuffer, kI32, Access::kOut};
  const KernelArgument argument = {.memory = y.get()};
  device->Load(code)
      ->GetKernel({"race", KernelKind::kCompute, {param}})
      ->Launch({2, 1, 1}, {&argument, 1});
  device->Wait();
  EXPECT_THAT(NewFindings(), testing::HasSubstr("data race"));
}

TEST_F(Oclgrind, FindsNothingInTheExamples) {
  // Short rows and long ones take different kernels. With 16 floats or 64 bytes to a row, no
  // padding follows a tensor to hide an overrun.
  const std::vector<Sizes> sizes = {
      {},
      {{"n", 3}, {"c", 301}, {"m", 35}, {"k", 19}},
      {{"n", 336}, {"c", 16}, {"m", 2}, {"k", 3}, {"h", 3}, {"w", 16}}};
  const std::vector<Sizes> one_tile = {{{"n", 1},
                                        {"m", 3},
                                        {"k", 9},
                                        {"ci", 1},
                                        {"co", 2},
                                        {"h", 3},
                                        {"w", 4},
                                        {"kh", 2},
                                        {"kw", 2},
                                        {"stride", 1},
                                        {"pad", 1}}};
  for (const auto& entry : std::filesystem::directory_iterator(SourceDir() / "examples")) {
    if (entry.path().extension() != ".ir") continue;
    // A tile of these two has thousands of multiplications, however small the tensors are.
    const bool is_heavy =
        entry.path().stem() == "conv2d" || (entry.path().stem() == "matmul" && !IsFullRun());
    for (const std::string target : {"opencl", "opencl:storage=image"}) {
      // Oclgrind needs more than half a minute for its unrolled tile.
      if (entry.path().stem() == "conv2d" && target == "opencl" && !IsFullRun()) continue;
      ExpectClean(ParseFile(entry.path()), target, is_heavy ? one_tile : sizes);
    }
  }
}

TEST_F(Oclgrind, FindsNothingInTheFeaturesOfThePrinter) {
  ExpectClean(GpuFeatures(), "opencl", {{{"n", 64}}, {{"n", 67}}});
}

}  // namespace
}  // namespace codegen
