#include <cstring>
#include <map>
#include <numeric>

#include "runtime/runtime_test.h"

namespace codegen {
namespace {

using testing::ElementsAre;

constexpr const char* kCalledProgram = R"(
func add_one(x: f32[n], out y: f32[n]) { parallel i in 0..n { y[i] = x[i] + 1.0 } }
func rows(x: f32[n, c], bias: f32[c], k: i8, out y: f32[n, c]) {
  parallel i in 0..n, j in 0..c { y[i, j] = x[i, j] + bias[j] * f32(k) }
}
func pairs(x: f32[n], out y: f32[n / 2]) where n % 2 == 0 {
  parallel i in 0..n / 2 { y[i] = x[2 * i] + x[2 * i + 1] }
}
func fill(out y: f32[n]) { parallel i in 0..n { y[i] = 7.0 } }
func first(out y: f32[3]) { y[0] = 7.0 }
func double(inout y: f32[n]) { parallel i in 0..n { y[i] = y[i] * 2.0 } }
func pitched(x: f32[h, w] strides [pitch, 1], out y: f32[h, w]) {
  parallel i in 0..h, j in 0..w { y[i, j] = x[i, j] }
}
)";

class Calls : public TargetTest {
 protected:
  const Module& module() {
    static std::map<std::string, Module> modules;
    if (!modules.contains(GetParam()))
      modules.emplace(GetParam(), Build(Parse(kCalledProgram), GetParam()));
    return modules.at(GetParam());
  }
  std::vector<float> Call(const std::string& name, const Arguments& arguments) {
    return ValuesOf<float>(module()[name](arguments).at(0));
  }
  Tensor OnDevice(const std::vector<float>& values) {
    return Floats(values).CopyTo(module().device());
  }
};
CODEGEN_INSTANTIATE_FOR_TARGETS(Calls, TestTargetsAndInterpreter());

TEST_P(Calls, NameTheWrongArgument) {
  const Tensor x = TensorOf<float>({1, 2, 3, 4, 5, 6}, {2, 3});
  const Tensor bias = Floats({1, 0, -1});
  EXPECT_THAT(Call("rows", {{"x", x}, {"bias", bias}, {"k", 2}}), ElementsAre(3, 2, 1, 6, 5, 4));
  EXPECT_ERROR(Call("rows", {{"x", x}, {"k", 2}}),
               "rows: argument 'bias' is missing; it must be f32[c]");
  EXPECT_ERROR(Call("rows", {{"x", x}, {"bias", Floats({1, 2})}, {"k", 2}}),
               "'bias' must be f32[c], here f32[3] with c from 'x', but is f32[2]");
  EXPECT_ERROR(Call("rows", {{"x", bias}, {"bias", bias}, {"k", 2}}),
               "'x' must be f32[n, c], but is f32[3]");
  EXPECT_ERROR(Call("rows", {{"x", x}, {"bias", bias}, {"k", 200}}),
               "'k' must be a scalar i8, but is the scalar 200");
  EXPECT_ERROR(Call("rows", {{"x", x}, {"bias", bias}, {"k", x}}),
               "'k' must be a scalar i8, but is f32[2, 3]");
  EXPECT_ERROR(Call("add_one", {{"x", TensorOf<int32_t>({1})}}), "must be f32[n], but is i32[1]");
  EXPECT_ERROR(Call("add_one", {{"x", Tensor()}}), "'x' must be f32[n]");
  EXPECT_ERROR(Call("add_one", {{"x", bias}, {"z", 1}}),
               "no parameter 'z'; the parameters are: x, y");
  EXPECT_ERROR(Call("pairs", {{"x", bias}}), "the precondition `n % 2 == 0` does not hold (n = 3)");
  EXPECT_ERROR(Call("fill", {}), "only it determines n");
  EXPECT_ERROR(module()["add_one"].Launch({}), "expected 2 arguments (x, y), but got 0");
  EXPECT_ERROR(module()["add_two"], "the functions are: add_one, rows");
}

TEST_P(Calls, RefuseATensorOfAnotherDevice) {
  for (const std::string& other : TestTargets()) {
    const std::shared_ptr<Device> device = OpenDevice(other);
    if (device->is_host() || device == module().device()) continue;
    EXPECT_ERROR(Call("add_one", {{"x", Floats({1}).CopyTo(device)}}),
                 "but is on " + device->info().name);
  }
}

TEST_P(Calls, TakeAnyStridesAndOffset) {
  for (const Tensor& b : {Floats({0, 1, 2, 3, 4, 5}), OnDevice({0, 1, 2, 3, 4, 5})}) {
    EXPECT_THAT(Call("add_one", {{"x", ViewOf(b, 0, {3}, {2})}}), ElementsAre(1, 3, 5));
    EXPECT_THAT(Call("add_one", {{"x", ViewOf(b, 1, {4})}}), ElementsAre(2, 3, 4, 5));
    EXPECT_THAT(Call("add_one", {{"x", ViewOf(b, 5, {3}, {-1})}}), ElementsAre(6, 5, 4));
    EXPECT_THAT(Call("add_one", {{"x", ViewOf(b, 2, {2}, {0})}}), ElementsAre(3, 3));
    EXPECT_THAT(Call("pitched", {{"x", ViewOf(b, 0, {1, 6}, {1, 1})}}),
                ElementsAre(0, 1, 2, 3, 4, 5));
    EXPECT_THAT(Call("pitched", {{"x", ViewOf(b, 0, {2, 2}, {3, 1})}}), ElementsAre(0, 1, 3, 4));
    EXPECT_THAT(Call("pitched", {{"x", ViewOf(b, 0, {2, 2}, {1, 3})}}), ElementsAre(0, 3, 1, 4));
    // Interleaved views share no byte.
    Call("add_one", {{"x", ViewOf(b, 0, {3}, {2})}, {"y", ViewOf(b, 1, {3}, {2})}});
    Call("double", {{"y", ViewOf(b, 3, {2})}});
    EXPECT_THAT(ValuesOf<float>(b), ElementsAre(0, 1, 2, 6, 8, 5));
  }
}

TEST_P(Calls, TakeOverlappingViewsOfOneAllocation) {
  std::vector<float> values(512);
  std::iota(values.begin(), values.end(), 0.0F);
  const Tensor all = OnDevice(values);
  const Function sum = Build(Parse(R"(
    func f(a: f32[n], b: f32[n], c: f32[n], out y: f32[n]) {
      parallel i in 0..n { y[i] = a[i] + b[i] + c[i] }
    })"),
                             GetParam())["f"];
  const Tensor first = ViewOf(all, 128, {256});
  const Tensor y = sum({{"a", first}, {"b", first}, {"c", ViewOf(all, 256, {256})}})[0];
  EXPECT_EQ(ValuesOf<float>(y)[255], 383 + 383 + 511);
}

TEST_P(Calls, TakeAMisalignedPointer) {
  alignas(64) char bytes[16] = {};
  float values[] = {1, 2, 3};
  std::memcpy(bytes + 1, values, sizeof(values));
  module()["double"]({{"y", Tensor::Wrap(bytes + 1, kF32, {3})}});
  std::memcpy(values, bytes + 1, sizeof(values));
  EXPECT_THAT(values, ElementsAre(2, 4, 6));
}

TEST_P(Calls, LeaveTheNeighboursOfAnOutputAlone) {
  for (const int first : {0, 16, 256}) {
    const Tensor whole = OnDevice(std::vector<float>(300, -1));
    Call("fill", {{"y", ViewOf(whole, first, {5})}});
    std::vector<float> expected(300, -1);
    std::fill_n(expected.begin() + first, 5, 7);
    EXPECT_EQ(ValuesOf<float>(whole), expected) << first;
  }
}

TEST_P(Calls, RefuseAnOutputThatOverlaps) {
  const Tensor b = OnDevice({1, 2, 3, 4});
  EXPECT_ERROR(Call("add_one", {{"x", b}, {"y", b}}), "'y' is written, but overlaps argument 'x'");
  EXPECT_ERROR(Call("add_one", {{"x", ViewOf(b, 0, {2})}, {"y", ViewOf(b, 1, {2})}}), "overlaps");
  EXPECT_ERROR(Call("fill", {{"y", ViewOf(b, 0, {2}, {0})}}), "overlaps itself");
  EXPECT_THAT(ValuesOf<float>(b), ElementsAre(1, 2, 3, 4));
}

TEST_P(Calls, KeepWhatIsNotWritten) {
  EXPECT_THAT(Call("first", {}), ElementsAre(7, 0, 0));
  EXPECT_THAT(Call("first", {{"y", Floats({1, 2, 3})}}), ElementsAre(7, 2, 3));
  EXPECT_THAT(Call("first", {{"y", OnDevice({1, 2, 3})}}), ElementsAre(7, 2, 3));
}

TEST_P(Calls, TakeEmptyTensors) {
  const Arguments arguments = {
      {"x", Tensor::Empty(kF32, {0, 3})}, {"bias", Floats({1, 2, 3})}, {"k", 1}};
  EXPECT_EQ(module()["rows"](arguments).at(0).shape(), Shape({0, 3}));
  EXPECT_THAT(Call("double", {{"y", Tensor::Wrap(nullptr, kF32, {0})}}), ElementsAre());
}

}  // namespace
}  // namespace codegen
