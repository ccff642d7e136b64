#include <fmt/core.h>

#include <numeric>
#include <thread>

#include "codegen/interp/interpreter.h"
#include "codegen/runtime/driver_support.h"
#include "runtime/runtime_test.h"

namespace codegen {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Each stage reads two elements of the one before, and is read twice, so none can be fused.
constexpr const char* kStages = R"(
func stages(x: i32[n], out y: i32[n]) {
  alloc a: i32[n] global
  alloc b: i32[n] global
  alloc c: i32[n] global
  parallel i in 0..n { a[i] = x[i] + 2 * x[n - 1 - i] }
  parallel i in 0..n { b[i] = a[i] + 2 * a[n - 1 - i] }
  parallel i in 0..n { c[i] = b[i] + 2 * b[n - 1 - i] }
  parallel i in 0..n { y[i] = c[i] + 2 * c[n - 1 - i] }
})";

constexpr const char* kLookup = R"(
func lookup(table: f32[m], ids: i32[n], out y: f32[n]) {
  parallel i in 0..n { y[i] = table[index(ids[i])] }
}
func shifted(x: f32[n], k: index, out y: f32[2]) { parallel i in 0..2 { y[i] = x[i + k] } })";

std::vector<int32_t> Counting(int size, int first = 0) {
  std::vector<int32_t> values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

std::vector<int32_t> StagesOf(const std::vector<int32_t>& x) {
  std::vector<int32_t> y;
  for (size_t i = 0; i < x.size(); ++i) y.push_back(41 * x[i] + 40 * x[x.size() - 1 - i]);
  return y;
}

// Runs what the `c` backend builds.
class CountingDevice : public HostMemoryDevice {
 public:
  std::shared_ptr<Memory> Allocate(size_t bytes) override {
    ++allocations;
    return HostMemoryDevice::Allocate(bytes);
  }
  std::unique_ptr<DeviceProgram> Load(const DeviceCode& code) override {
    ++loads;
    return OpenDevice("c")->Load(code);
  }
  const DeviceInfo& info() const override { return OpenDevice("c")->info(); }

  int allocations = 0;
  int loads = 0;
};

TEST(Workspace, IsPooledAndGrowsOnlyForALargerShape) {
  const auto device = std::make_shared<CountingDevice>();
  const Function stages = Build(Parse(kStages), "c").On(device)["stages"];
  const auto allocations_for = [&](int size) {
    const Argument arguments[] = {TensorOf(Counting(size)), Tensor::Empty(kI32, {size})};
    device->allocations = 0;
    stages.Launch(arguments);
    EXPECT_EQ(ValuesOf<int32_t>(std::get<Tensor>(arguments[1])), StagesOf(Counting(size)));
    return device->allocations;
  };
  // `c` takes the place of `a`.
  EXPECT_EQ(allocations_for(1000), 2);
  EXPECT_EQ(allocations_for(1000), 0);
  EXPECT_EQ(allocations_for(10), 0);
  EXPECT_EQ(allocations_for(2000), 2);
  EXPECT_EQ(device->loads, 1);
}

TEST(HostExpressions, AgreeWithTheInterpreter) {
  const std::vector<int64_t> edges = {-128, -7, -1, 0, 1, 3, 8, 127};
  for (const char* formula :
       {"a / b", "a % b", "trunc_div(a, b)", "trunc_mod(a, b)", "a * b - a", "a << b", "a >> b",
        "abs(a) ^ ~b", "mulhi(a, b)", "clz(a) + popcount(b)", "i8(u8(a) / u8(b))",
        "i8(f32(a) / f32(b) * 8.0)", "i8(round(f16(a) * 0.5))", "i8(f32(a) % f32(b))",
        "if a < b { min(a, 2) } else { max(b, -2) }"}) {
    const Program program =
        Parse(fmt::format("func f(a: i8, b: i8, out y: i8[index({0}) + 128]) {{}}\n"
                          "func value(a: i8, b: i8, out y: i8[]) {{ y[] = {0} }}",
                          formula));
    const Function planned = Build(program, "interp")["f"];
    for (const int64_t a : edges) {
      for (const int64_t b : edges) {
        const Arguments arguments = {{"a", a}, {"b", b}};
        EXPECT_EQ(planned(arguments)[0].size() - 128,
                  ValuesOf<int8_t>(Interpret(program["value"], arguments)[0])[0])
            << formula << " of " << a << ", " << b;
      }
    }
  }
}

TEST(HostExpressions, RefuseSizesThatCannotBe) {
  const Function grow = Build(Parse("func grow(k: index, out y: f32[k * k * k]) {}"), "c")["grow"];
  EXPECT_ERROR(grow({{"k", int64_t{1} << 30}}), "overflows");
  EXPECT_ERROR(grow({{"k", 1 << 19}}), "cannot allocate");
  EXPECT_ERROR(grow({{"k", -1}}), "f32[-1]");
}

TEST(BuildOptions, MustNameWhatTheProgramHas) {
  const Program program = Parse(kStages);
  EXPECT_ERROR(Build(program, "c", {.sizes = {{"m", 1}}}), "no size 'm'; the sizes are: n");
  EXPECT_ERROR(Build(program, "c", {.sizes = {{"n", -1}}}), "cannot be -1");
  EXPECT_ERROR(Build(program, "c", {.schedules = {{"f", {}}}}), "the functions are: stages");
}

using Plans = TargetTest;
CODEGEN_INSTANTIATE_FOR_TARGETS(Plans, TestTargets());

TEST_P(Plans, KeepTheGeneralVariantBesideASpecializedOne) {
  const Function stages = Build(Parse(kStages), GetParam(), {.sizes = {{"n", 8}}})["stages"];
  std::set<std::string> first_kernels;
  for (const int size : {8, 9}) {
    const Argument arguments[] = {TensorOf(Counting(size)), Tensor::Empty(kI32, {size})};
    first_kernels.insert(stages.Profile(arguments).at(0).kernel);
    EXPECT_EQ(ValuesOf<int32_t>(std::get<Tensor>(arguments[1])), StagesOf(Counting(size)));
  }
  EXPECT_EQ(first_kernels.size(), 2U);
}

TEST_P(Plans, TakeTheCallersWorkspace) {
  const Module module = Build(Parse(kStages), GetParam());
  const Function stages = module["stages"];
  const Tensor y = Tensor::Empty(kI32, {1000}, module.device());
  const Argument arguments[] = {TensorOf(Counting(1000)), y};
  const int64_t bytes = stages.WorkspaceBytes(arguments);
  EXPECT_GE(bytes, 8000);
  EXPECT_LE(bytes, 9000);
  EXPECT_ERROR(stages.Launch(arguments, Tensor::Empty(kU8, {bytes - 1}, module.device())),
               fmt::format("hold {} bytes", bytes));

  const Tensor workspace = Tensor::Zeros(kU8, {bytes}, module.device());
  if (!module.device()->Slice(workspace.memory(), 0, kAllocationPadding)) {
    EXPECT_ERROR(stages.Launch(arguments, workspace), "cannot divide this workspace");
    return;
  }
  stages.Launch(arguments, workspace);
  EXPECT_EQ(ValuesOf<int32_t>(y), StagesOf(Counting(1000)));
  EXPECT_THAT(ValuesOf<uint8_t>(workspace), testing::Contains(testing::Ne(0)));
}

TEST_P(Plans, ReportAFaultOnceAndGoOn) {
  const Module module = Build(Parse(kLookup, "lookup.ir"), GetParam());
  const Tensor table = Floats({5, 6});
  const auto look_up = [&](int id, const Tensor& y) {
    module["lookup"]({{"table", table}, {"ids", TensorOf<int32_t>({0, id})}, {"y", y}});
    module.device()->Synchronize();
  };
  for (const Tensor& y : {Floats({0, 0}), Tensor::Empty(kF32, {2}, module.device())}) {
    EXPECT_ERROR(look_up(2, y), "lookup.ir:3:");
    look_up(1, y);
    EXPECT_THAT(ValuesOf<float>(y), ElementsAre(5, 6));
  }
  const Tensor y = Floats({1, 2});
  EXPECT_ERROR(module["shifted"]({{"x", table}, {"k", 1}, {"y", y}}), "(n = 2, k = 1)");
  EXPECT_THAT(ValuesOf<float>(y), ElementsAre(1, 2));
}

TEST_P(Plans, TimeEachKernel) {
  const Argument arguments[] = {TensorOf(Counting(100)), Tensor::Empty(kI32, {100})};
  const std::vector<KernelTime> times =
      Build(Parse(kStages), GetParam())["stages"].Profile(arguments);
  ASSERT_EQ(times.size(), 4U);
  for (size_t i = 1; i < times.size(); ++i) {
    EXPECT_NE(times[i].kernel, times[i - 1].kernel);
    EXPECT_GT(times[i].start_seconds, times[i - 1].start_seconds);
  }
}

TEST(ChromeTrace, CountsMicroseconds) {
  const std::string trace = ChromeTrace({{"a \"track\"", {{"k0", 0.5, 0.25}}}});
  EXPECT_THAT(trace, testing::AllOf(HasSubstr(R"("ts": 500000.0)"), HasSubstr(R"("dur": 250000.0)"),
                                    HasSubstr(R"("name": "k0")"), HasSubstr(R"("a \"track\"")")));
}

TEST_P(Plans, ServeEightThreadsThatBuildAndLaunch) {
  const Program program = Parse(kStages);
  const Module shared = Build(program, GetParam());
  const Tensor shared_input = TensorOf(Counting(333)).CopyTo(OpenDevice(GetParam()));
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 8; ++thread) {
    threads.emplace_back([&, thread] {
      const Module own = Build(program, GetParam());
      for (int round = 0; round < 10; ++round) {
        const std::vector<int32_t> x = Counting(1 + 97 * ((thread + round) % 5), thread);
        const Function stages = (round == 5 ? own : shared)["stages"];
        EXPECT_EQ(ValuesOf<int32_t>(stages({{"x", TensorOf(x)}})[0]), StagesOf(x));
        EXPECT_EQ(ValuesOf<int32_t>(stages({{"x", shared_input}})[0]), StagesOf(Counting(333)));
      }
    });
  }
}

}  // namespace
}  // namespace codegen
