#include <numeric>

#include "codegen/runtime/opencl.h"
#include "opencl/opencl_test.h"
#include "runtime/opencl/api.h"
#include "runtime/opencl/capabilities.h"

namespace codegen {
namespace {

using opencl::Cl;
using opencl::Create;
using opencl::Owned;
using testing::ElementsAre;

constexpr const char* kAdopted = R"(
func add_one(x: f32[n], out y: f32[n]) { parallel i in 0..n { y[i] = x[i] + 1.0 } }
func invert(x: u8[h, w, 4] image, out y: u8[h, w, 4] image) {
  parallel i in 0..h, j in 0..w, k in 0..4 { y[i, j, k] = 255 - x[i, j, k] }
})";

// Plays a program that has its own context, queue and memory.
class OpenCLAdoption : public TargetTest {
 protected:
  Owned<cl_context> NewContext() const {
    return Create("create a context", Cl().CreateContext, nullptr, 1U, &id_, nullptr, nullptr);
  }
  Owned<cl_command_queue> NewQueue(cl_command_queue_properties properties = 0) const {
    return Create("create a queue", Cl().CreateCommandQueue, context_.get(), id_, properties);
  }
  Owned<cl_mem> NewBuffer(std::vector<float> values, cl_mem_flags flags = 0) const {
    return Create("create a buffer", Cl().CreateBuffer, context_.get(),
                  flags | CL_MEM_COPY_HOST_PTR, values.size() * sizeof(float), values.data());
  }
  // Of two texels.
  Owned<cl_mem> NewImage(cl_image_format format,
                         std::vector<uint8_t> bytes = std::vector<uint8_t>(32)) const {
    cl_image_desc description = {};
    description.image_type = CL_MEM_OBJECT_IMAGE2D;
    description.image_width = 1;
    description.image_height = 2;
    return Create("create an image", Cl().CreateImage, context_.get(), CL_MEM_COPY_HOST_PTR,
                  &format, &description, bytes.data());
  }
  template <typename T>
  std::vector<T> Read(cl_mem buffer, size_t count) const {
    std::vector<T> values(count);
    EXPECT_EQ(Cl().EnqueueReadBuffer(queue_.get(), buffer, CL_TRUE, 0, count * sizeof(T),
                                     values.data(), 0, nullptr, nullptr),
              CL_SUCCESS);
    return values;
  }
  Function Get(const std::string& name, const std::string& storage = "buffer") const {
    return Build(Parse(kAdopted), OpenCLTargetOf(*device_) + ",storage=" + storage)
        .On(device_)[name];
  }

  cl_device_id id_ = opencl::AllDevices().at(TargetSpec::Parse(GetParam()).Integer("device", 0)).id;
  Owned<cl_context> context_ = NewContext();
  Owned<cl_command_queue> queue_ = NewQueue();
  std::shared_ptr<Device> device_ = AdoptOpenCLQueue(queue_.get());
};
CODEGEN_INSTANTIATE_FOR_TARGETS(OpenCLAdoption, TestTargets("opencl"));

TEST_P(OpenCLAdoption, WorksInOrderWithTheCallersCommands) {
  EXPECT_EQ(OpenCLQueueOf(*device_), queue_.get());
  for (const char* storage : {"buffer", "image"}) {
    for (const int size : {5, 8}) {
      const Function add_one = Get("add_one", storage);
      const Owned<cl_mem> x = NewBuffer(std::vector<float>(size, 1));
      const Owned<cl_mem> y = NewBuffer(std::vector<float>(size, 0));
      const Argument arguments[] = {WrapOpenCLBuffer(device_, x.get(), kF32, {size}),
                                    WrapOpenCLBuffer(device_, y.get(), kF32, {size})};
      for (const float value : {2.0F, 5.0F}) {
        Cl().EnqueueFillBuffer(queue_.get(), x.get(), &value, 4, 0, size * sizeof(float), 0,
                               nullptr, nullptr);
        add_one.Launch(arguments);
        EXPECT_EQ(Read<float>(y.get(), size), std::vector<float>(size, value + 1)) << storage;
      }
    }
  }
}

TEST_P(OpenCLAdoption, WrapsImagesOfIntegersAndNormalizedOnes) {
  const Function invert = Get("invert");
  for (const cl_channel_type channel : {CL_UNSIGNED_INT8, CL_UNORM_INT8}) {
    const Tensor x =
        WrapOpenCLImage(device_, NewImage({CL_RGBA, channel}, {0, 1, 2, 3, 4, 5, 6, 255}).get());
    const Owned<cl_mem> y = NewImage({CL_RGBA, channel});
    EXPECT_EQ(x.Describe(), "u8[2, 1, 4]");
    invert({{"x", x}, {"y", WrapOpenCLImage(device_, y.get())}});

    const Owned<cl_mem> copy = NewBuffer({0, 0});
    const size_t origin[] = {0, 0, 0};
    const size_t region[] = {1, 2, 1};
    Cl().EnqueueCopyImageToBuffer(queue_.get(), y.get(), copy.get(), origin, region, 0, 0, nullptr,
                                  nullptr);
    EXPECT_THAT(Read<uint8_t>(copy.get(), 8), ElementsAre(255, 254, 253, 252, 251, 250, 249, 0));
  }
}

TEST_P(OpenCLAdoption, LendsTheBufferOfAResult) {
  const Tensor y = Get("add_one", "image")({{"x", Floats({1, 2, 3})}})[0];
  EXPECT_THAT(Read<float>(OpenCLBufferOf(y), 3), ElementsAre(2, 3, 4));
  EXPECT_ERROR(
      Get("add_one")({{"x", WrapOpenCLBuffer(device_, OpenCLBufferOf(y), kF32, {3})}, {"y", y}}),
      "overlaps");
}

TEST_P(OpenCLAdoption, TakesMisalignedMemoryOfTheHosts) {
  alignas(64) float values[33];
  std::iota(std::begin(values), std::end(values), 0);
  const Owned<cl_mem> x = Create("create a buffer", Cl().CreateBuffer, context_.get(),
                                 CL_MEM_USE_HOST_PTR, 32 * sizeof(float), values + 1);
  const Tensor y = Get("add_one")({{"x", WrapOpenCLBuffer(device_, x.get(), kF32, {32})}})[0];
  std::vector<float> expected(32);
  std::iota(expected.begin(), expected.end(), 2);
  EXPECT_EQ(ValuesOf<float>(y), expected);
}

TEST_P(OpenCLAdoption, RefusesWhatItCannotUse) {
  const Owned<cl_mem> buffer = NewBuffer({1, 2}, CL_MEM_READ_ONLY);
  const Owned<cl_mem> image = NewImage({CL_RGBA, CL_FLOAT});
  EXPECT_ERROR(AdoptOpenCLQueue(nullptr), "null");
  EXPECT_ERROR(AdoptOpenCLQueue(NewQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE).get()),
               "out of order");
  EXPECT_THROW(WrapOpenCLBuffer(device_, buffer.get(), kF32, {3}), Error);
  EXPECT_ERROR(WrapOpenCLBuffer(device_, image.get(), kF32, {1}), "not a buffer");
  EXPECT_ERROR(WrapOpenCLImage(device_, buffer.get()), "not a 2-D image");
  EXPECT_ERROR(WrapOpenCLImage(device_, NewImage({CL_BGRA, CL_UNORM_INT8}).get()),
               "must be CL_RGBA");
  EXPECT_ERROR(WrapOpenCLBuffer(OpenDevice(GetParam()), buffer.get(), kF32, {2}),
               "another context");
  EXPECT_ERROR(WrapOpenCLBuffer(HostDevice(), buffer.get(), kF32, {2}), "not an OpenCL device");
  EXPECT_ERROR(Get("invert")({{"x", WrapOpenCLImage(device_, image.get())}}),
               "must be u8[h, w, 4], but is f32");
  EXPECT_ERROR(Get("add_one")({{"x", Floats({1, 2})},
                               {"y", WrapOpenCLBuffer(device_, buffer.get(), kF32, {2})}}),
               "CL_MEM_READ_ONLY");
  EXPECT_ERROR(Build(Parse(kAdopted), "c").On(device_), "a module for c cannot run on");
}

}  // namespace
}  // namespace codegen
