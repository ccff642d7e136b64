#include <dlfcn.h>

#include <csignal>

#include "codegen/codegen/backend.h"
#include "opencl/opencl_test.h"

namespace codegen {
namespace {

using testing::HasSubstr;

using OpenCLKernels = TargetTest;
CODEGEN_INSTANTIATE_FOR_TARGETS(OpenCLKernels, TestTargets("opencl"));

// Around a vector, a sub-group's block of them and a work-group's.
const std::vector<Sizes> kLengths = {
    {{"n", 3}}, {{"n", 64}}, {{"n", 67}}, {{"n", 1024}}, {{"n", 2231}}};

Program Only(const std::string& name) { return {{GpuFeatures()[name]}}; }

bool Emits(const Program& program, const std::string& target, const std::string& text) {
  return Emit(program, ResolveTarget(target)).find(text) != std::string::npos;
}

TEST_P(OpenCLKernels, MatchTheInterpreter) { ExpectMatches(GpuFeatures(), GetParam(), kLengths); }

TEST_P(OpenCLKernels, MatchOnThePortableProfile) {
  Program program = GpuFeatures();
  const std::string target = With(GetParam(), "profile=portable,math=own");
  EXPECT_THROW(Build(program, target), UnsupportedError);
  std::erase_if(program.functions, [](const LoweredFunc& func) { return func.name == "wide"; });
  ExpectMatches(program, target, {{{"n", 67}}});
}

TEST_P(OpenCLKernels, MatchWithAndWithoutNarrowArithmetic) {
  const Program program = Parse(R"(
    func narrow(a: i8[n], b: i16[n], c: i16[n], out y: i8[n], out z: i16[n]) {
      parallel i in 0..n { y[i] = abs(a[i]); z[i] = b[i] / c[i] }
    })");
  ExpectMatches(program, GetParam(), {{{"n", 2231}}});
  ExpectMatches(program, With(GetParam(), "narrow=off"), {{{"n", 2231}}});
}

TEST_P(OpenCLKernels, UseNativeHalfWhereTheDeviceHasIt) {
  const std::string target = With(GetParam(), "half=on");
  EXPECT_TRUE(Emits(Only("half_floats"), target, "cl_khr_fp16"));
  if (DeviceHas(target, "fp16")) return ExpectMatches(Only("half_floats"), target, kLengths);
  EXPECT_ERROR(Build(Only("half_floats"), target).device(), "needs fp16");
}

TEST_P(OpenCLKernels, UseSubgroupsWhereTheDeviceHasThem) {
  const bool has_them = DeviceHas(GetParam(), "sub-groups");
  for (const char* name : {"masks", "in_place", "reserved"}) {
    EXPECT_EQ(Emits(Only(name), GetParam(), "intel_sub_group_block_write"), has_them) << name;
  }
  for (const char* name : {"positions", "unaligned"}) {
    EXPECT_FALSE(Emits(Only(name), GetParam(), "intel_sub_group_block")) << name;
  }
  EXPECT_EQ(Emits(Only("row_folds"), GetParam(), "sub_group_reduce_add"), has_them);
  EXPECT_EQ(Emits(Only("row_folds"), GetParam(), "intel_sub_group_shuffle_xor"), has_them);
}

TEST_P(OpenCLKernels, UsePartialGroupsWhereTheDeviceHasThem) {
  const Program program =
      Parse("func f(x: f32[n], out y: f32[n]) { parallel i in 0..n { y[n - 1 - i] = x[i] } }");
  const bool has_them = DeviceHas(GetParam(), "partial groups");
  EXPECT_EQ(Emits(program, GetParam(), "if ("), !has_them);
  ExpectMatches(program, GetParam(), kLengths);
  if (has_them) ExpectMatches(GpuFeatures(), With(GetParam(), "partial_groups=off"), kLengths);
}

TEST_P(OpenCLKernels, ShowTheLineThatTheDriverRejects) {
  DeviceCode code;
  code.source = "__kernel void f(__global int* y) {\n  y[0] = undeclared;\n}\n";
  EXPECT_ERROR(OpenDevice(GetParam())->Load(code), "2 |   y[0] = undeclared;");
}

TEST_P(OpenCLKernels, LeaveDivisionByZeroToTheProgram) {
  OpenDevice(GetParam());
  struct sigaction action = {};
  sigaction(SIGFPE, nullptr, &action);
  Dl_info owner = {};
  dladdr(reinterpret_cast<void*>(action.sa_handler), &owner);
  EXPECT_THAT(owner.dli_fname != nullptr ? owner.dli_fname : "", testing::Not(HasSubstr("pocl")));
}

TEST(OpenCLTarget, RefusesWrongOptions) {
  EXPECT_ERROR(ResolveTarget("opencl:storage=tape"), "one of buffer, image");
  EXPECT_ERROR(Build(Only("in_place"), "opencl:device=99").device(), "opencl has no device 99");
}

}  // namespace
}  // namespace codegen
