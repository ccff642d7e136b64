// The Nvrtc tests need no GPU. The Cuda tests run with CODEGEN_TEST_TARGETS=cuda.

#include "codegen/runtime/cuda.h"

#include <filesystem>

#include "codegen/codegen/backend.h"
#include "common/environment.h"
#include "common/expect.h"
#include "runtime/runtime_test.h"
#include "testing/conform/selection.h"

namespace codegen {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Program Features() { return ParseFile(SourceDir() / "tests/common/gpu_features.ir"); }

class Nvrtc : public testing::Test {
 protected:
  void SetUp() override {
    try {
      CompileCuda("", 90);
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), HasSubstr("install the CUDA toolkit"));
      GTEST_SKIP() << error.what();
    }
  }

  static void ExpectCompiles(const Program& program, const std::string& target, int capability) {
    const std::string cubin = CompileCuda(Emit(program, ResolveTarget(target)), capability);
    EXPECT_TRUE(cubin.starts_with("\177ELF"));
    for (const LoweredFunc& func : program.functions) {
      EXPECT_NE(cubin.find(func.name + "_kernel0"), std::string::npos) << func.name;
    }
  }
};

TEST_F(Nvrtc, CompilesTheExamples) {
  for (const auto& entry : std::filesystem::directory_iterator(SourceDir() / "examples")) {
    // The unrolled tiles of these two take NVRTC most of a minute.
    const bool is_slow = entry.path().stem() == "matmul" || entry.path().stem() == "conv2d";
    if (entry.path().extension() != ".ir" || (is_slow && !IsFullRun())) continue;
    ExpectCompiles(ParseFile(entry.path()), "cuda", 90);
  }
}

TEST_F(Nvrtc, CompilesTheConformanceCases) {
  const Target target = ResolveTarget("cuda:bf16=on");
  const int sample = IsFullRun() ? 1 : 100;
  for (const conform::Group& group :
       conform::GroupCases(conform::SelectCases({.sample = sample}))) {
    const std::string source = Emit(Parse(conform::SourceOf(group)), target);
    EXPECT_NO_THROW(CompileCuda(source, 90)) << group[0]->name;
  }
}

TEST_F(Nvrtc, CompilesWithoutBf16ForAnOlderGpu) { ExpectCompiles(Features(), "cuda:bf16=off", 75); }

TEST_F(Nvrtc, GivesTheInstructionsThatWereMeant) {
  ExpectCompiles(Features(), "cuda:bf16=on", 80);
  // No GPU is this new, so the result is PTX.
  const std::string ptx = CompileCuda(Emit(Features(), ResolveTarget("cuda:bf16=on")), 9999);
  for (const char* instruction : {"fma.rn.f16", "fma.rn.bf16", "shfl.sync.bfly", "ld.global.nc.v4",
                                  "st.global.v4", "div.rn.f32", "div.full.f32", "mul.rn.f32"}) {
    EXPECT_NE(ptx.find(instruction), std::string::npos) << instruction;
  }
}

TEST_F(Nvrtc, ShowsTheLineThatItRejects) {
  EXPECT_ERROR(CompileCuda("__global__ void f(int* y) {\n  *y = undeclared;\n}\n", 90),
               "2 |   *y = undeclared;");
}

using Cuda = TargetTest;
CODEGEN_INSTANTIATE_FOR_TARGETS(Cuda, TestTargets("cuda"));

TEST_P(Cuda, MatchesTheInterpreter) {
  ExpectMatches(Features(), GetParam(),
                {{{"n", 3}}, {{"n", 67}}, {{"n", 1024}}, {{"n", IsFullRun() ? 70001 : 4099}}});
}

TEST_P(Cuda, AddsDenormalsAtomically) {
  const Module module = Build(Parse(R"(
    func total(x: f32[n], inout y: f32[1]) { parallel i in 0..n { atomic add(y[0], x[i]) } })"),
                              GetParam());
  const Arguments arguments = {{"x", Floats(std::vector<float>(100, 0x1p-149F))},
                               {"y", Floats({0})}};
  EXPECT_THAT(ValuesOf<float>(module["total"](arguments)[0]), ElementsAre(100 * 0x1p-149F));
}

TEST_P(Cuda, WorksInTheCallersStreamOnTheCallersMemory) {
  const std::shared_ptr<Device> callers = OpenDevice(GetParam());
  const Tensor memory = Floats({0, 1, 2, 3, 4, 5, 6, 7}).CopyTo(callers);
  auto* data = static_cast<float*>(CudaPointerOf(memory));

  const std::shared_ptr<Device> device = AdoptCudaStream(CudaStreamOf(*callers));
  EXPECT_EQ(CudaStreamOf(*device), CudaStreamOf(*callers));
  const Function add_one = Build(Parse(R"(
    func add_one(x: f32[n], out y: f32[n]) { parallel i in 0..n { y[i] = x[i] + 1.0 } })"),
                                 GetParam())
                               .On(device)["add_one"];
  const auto wrap = [&](int first) { return WrapCudaPointer(device, data + first, kF32, {3}); };
  add_one({{"x", wrap(5)}, {"y", wrap(0)}});
  EXPECT_THAT(ValuesOf<float>(memory), ElementsAre(6, 7, 8, 3, 4, 5, 6, 7));
  EXPECT_ERROR(add_one({{"x", wrap(2)}, {"y", wrap(0)}}), "overlaps");
}

TEST(CudaInterop, RefusesAnotherKindOfDevice) {
  EXPECT_ERROR(CudaStreamOf(*HostDevice()), "not a CUDA device");
  EXPECT_ERROR(CudaPointerOf(Floats({1})), "not a CUDA device");
}

}  // namespace
}  // namespace codegen
