// What a long-lived host program needs: failures that leave nothing behind, and flat resources.

#include <malloc.h>

#include <filesystem>

#include "common/environment.h"
#include "runtime/runtime_test.h"

namespace codegen {
namespace {

// Two kernels, workspace and a status buffer.
constexpr const char* kTwoSteps = R"(
func pick(x: i32[n], out y: i32[n]) {
  alloc mirrored: i32[n] global
  parallel i in 0..n { mirrored[i] = x[n - 1 - i] }
  parallel i in 0..n { y[i] = mirrored[index(x[i])] + mirrored[i] }
})";

bool PicksRightly(const Module& module, int size) {
  std::vector<int32_t> x(size);
  std::vector<int32_t> expected(size);
  for (int i = 0; i < size; ++i) x[i] = i, expected[i] = 2 * (size - 1 - i);
  return ValuesOf<int32_t>(module["pick"]({{"x", TensorOf(x)}})[0]) == expected;
}

// Passes every request on to a real device, except one that it fails.
class FailingDevice final : public Device {
 public:
  // `program` is shared between devices, so that the code is compiled once.
  FailingDevice(std::shared_ptr<Device> real, std::unique_ptr<DeviceProgram>& program,
                int failing_request)
      : real_(std::move(real)), program_(program), countdown_(failing_request) {}

  bool has_failed() const { return countdown_ < 0; }
  const std::vector<std::weak_ptr<Memory>>& allocations() const { return allocations_; }

  const DeviceInfo& info() const override { return real_->info(); }
  bool is_host() const override { return real_->is_host(); }
  std::shared_ptr<Memory> Allocate(size_t bytes) override {
    std::shared_ptr<Memory> memory = Real().Allocate(bytes);
    allocations_.push_back(memory);
    return memory;
  }
  void Upload(Memory& to, size_t offset, std::span<const std::byte> from) override {
    Real().Upload(to, offset, from);
  }
  void Download(Memory& from, size_t offset, std::span<std::byte> to) override {
    Real().Download(from, offset, to);
  }
  std::unique_ptr<DeviceProgram> Load(const DeviceCode& code) override {
    Real();
    if (!program_) program_ = real_->Load(code);
    return std::make_unique<FailingProgram>(*this);
  }
  void Wait() override { Real().Wait(); }

 private:
  struct FailingKernel final : DeviceKernel {
    FailingKernel(FailingDevice& device, std::unique_ptr<DeviceKernel> real)
        : device(device), real(std::move(real)) {}
    void Launch(const std::array<int64_t, 3>& groups,
                std::span<const KernelArgument> arguments) override {
      device.Real();
      real->Launch(groups, arguments);
    }
    FailingDevice& device;
    std::unique_ptr<DeviceKernel> real;
  };

  struct FailingProgram final : DeviceProgram {
    explicit FailingProgram(FailingDevice& device) : device(device) {}
    std::unique_ptr<DeviceKernel> GetKernel(const KernelSignature& signature) override {
      device.Real();
      return std::make_unique<FailingKernel>(device, device.program_->GetKernel(signature));
    }
    FailingDevice& device;
  };

  Device& Real() {
    if (countdown_-- == 0) throw Error("the injected failure");
    return *real_;
  }

  std::shared_ptr<Device> real_;
  std::unique_ptr<DeviceProgram>& program_;
  int countdown_;
  std::vector<std::weak_ptr<Memory>> allocations_;
};

// Drivers keep their objects on the heap too. Under AddressSanitizer its own check takes over.
int64_t HeapBytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

int64_t OpenFiles() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

// After a tenth of the rounds, the rest may add less than `bytes_a_round` each.
void ExpectFlat(const std::string& target, int rounds, int64_t bytes_a_round,
                const std::function<bool(int)>& run) {
  constexpr int64_t kSlack = int64_t{128} * 1024;
  for (int round = 0; round < rounds / 10 + 2; ++round) ASSERT_TRUE(run(round));
  // A device may release what the last round dropped only with its next work.
  OpenDevice(target)->Synchronize();
  const int64_t heap = HeapBytes();
  const int64_t files = OpenFiles();
  for (int round = 0; round < rounds; ++round) ASSERT_TRUE(run(round));
  OpenDevice(target)->Synchronize();
  EXPECT_LT(HeapBytes() - heap, kSlack + rounds * bytes_a_round);
  EXPECT_EQ(OpenFiles(), files);
}

using Endurance = TargetTest;
CODEGEN_INSTANTIATE_FOR_TARGETS(Endurance, TestTargets());

TEST_P(Endurance, AFailureAtAnyRequestIsAnErrorAndLeavesTheDeviceUsable) {
  const Module module = Build(Parse(kTwoSteps), GetParam());
  std::unique_ptr<DeviceProgram> program;
  for (int request = 0;; ++request) {
    SCOPED_TRACE(request);
    const auto device = std::make_shared<FailingDevice>(module.device(), program, request);
    {
      const Module failing = module.On(device);
      try {
        EXPECT_TRUE(PicksRightly(failing, 37));
        EXPECT_FALSE(device->has_failed());
        EXPECT_GT(request, 6);
        return;
      } catch (const Error& error) {
        ASSERT_THAT(error.what(), testing::HasSubstr("the injected failure"));
      }
      EXPECT_TRUE(PicksRightly(failing, 37));
      device->Synchronize();
    }
    for (const std::weak_ptr<Memory>& memory : device->allocations()) EXPECT_TRUE(memory.expired());
  }
}

TEST_P(Endurance, LaunchesOfChangingShapesLeaveResourcesFlat) {
  const Module module = Build(Parse(kTwoSteps), GetParam());
  ExpectFlat(GetParam(), IsFullRun() ? 100000 : 1000, 1,
             [&](int round) { return PicksRightly(module, 1 + round * 37 % 100); });
}

TEST_P(Endurance, CyclesOfBuildRunAndDestroyLeaveResourcesFlat) {
  const Program program = Parse(kTwoSteps);
  ExpectFlat(GetParam(), IsFullRun() ? 1000 : 4, 256,
             [&](int /*round*/) { return PicksRightly(Build(program, GetParam()), 37); });
}

}  // namespace
}  // namespace codegen
