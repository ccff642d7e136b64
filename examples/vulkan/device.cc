// The runtime's half of the backend: memory, copies, compile and launch.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vulkan/vulkan_raii.hpp>

#include "codegen/support/error.h"
#include "vulkan_backend.h"

namespace vulkan_backend {
namespace {

using codegen::Error;

// The largest alignment that a device may ask of a uniform block, and the room for a batch of them.
constexpr size_t kUniformAlignment = 256;
constexpr size_t kUniformBytes = 16384;

// The Vulkan headers throw exceptions of their own, and a Device may throw only Error.
template <typename Action>
auto Translated(const Action& action) {
  try {
    return action();
  } catch (const vk::SystemError& error) {
    throw Error(fmt::format("Vulkan failed in {}", error.what()));
  }
}

struct Instance {
  static constexpr vk::ApplicationInfo kApplication{"codegen", 0, nullptr, 0, VK_API_VERSION_1_1};

  vk::raii::Context loader;
  vk::raii::Instance handle{loader, vk::InstanceCreateInfo({}, &kApplication)};
  vk::raii::PhysicalDevices devices{handle};
};

// Never destroyed, since drivers shut down in exit handlers of their own.
const std::vector<vk::raii::PhysicalDevice>& PhysicalDevices() {
  try {
    static const Instance& instance = *new Instance;
    return instance.devices;
  } catch (const std::exception& error) {
    throw Error(fmt::format("Vulkan has no driver ({}): on Debian, install mesa-vulkan-drivers",
                            error.what()));
  }
}

codegen::DeviceInfo Describe(const vk::raii::PhysicalDevice& physical) {
  const vk::PhysicalDeviceProperties properties = physical.getProperties();
  return {.name = properties.deviceName.data(),
          .details = fmt::format("Vulkan {}.{}", VK_API_VERSION_MAJOR(properties.apiVersion),
                                 VK_API_VERSION_MINOR(properties.apiVersion)),
          .features = {},
          .max_allocation_bytes = properties.limits.maxStorageBufferRange};
}

uint32_t FindComputeFamily(const vk::raii::PhysicalDevice& physical) {
  const auto families = physical.getQueueFamilyProperties();
  for (uint32_t i = 0; i < families.size(); ++i) {
    if (families[i].queueFlags & vk::QueueFlagBits::eCompute) return i;
  }
  throw Error(Describe(physical).name + " has no compute queue");
}

vk::raii::Device CreateDevice(const vk::raii::PhysicalDevice& physical, uint32_t family) {
  const float priority = 1;
  const vk::DeviceQueueCreateInfo queue({}, family, 1, &priority);
  const char* extension = VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME;
  return {physical, vk::DeviceCreateInfo({}, queue, {}, extension)};
}

// What must outlive every other object of a device.
struct Context {
  explicit Context(const vk::raii::PhysicalDevice& physical)
      : physical(physical),
        family(FindComputeFamily(physical)),
        device(CreateDevice(physical, family)) {}

  const vk::raii::PhysicalDevice& physical;
  uint32_t family;
  vk::raii::Device device;
};

uint32_t FindMappableType(const Context& context, uint32_t allowed_types) {
  const auto wanted =
      vk::MemoryPropertyFlagBits::eHostVisible | vk::MemoryPropertyFlagBits::eHostCoherent;
  const auto properties = context.physical.getMemoryProperties();
  for (uint32_t i = 0; i < properties.memoryTypeCount; ++i) {
    const bool is_mappable = (properties.memoryTypes[i].propertyFlags & wanted) == wanted;
    if (is_mappable && (allowed_types >> i & 1) != 0) return i;
  }
  throw Error(Describe(context.physical).name + " has no memory that the host can map");
}

// A buffer that stays mapped, so that a copy to or from the host is a memcpy.
class Buffer : public codegen::Memory, public std::enable_shared_from_this<Buffer> {
 public:
  Buffer(std::shared_ptr<Context> context, size_t bytes, vk::BufferUsageFlags usage)
      : Memory(bytes),
        context_(std::move(context)),
        buffer_(context_->device, vk::BufferCreateInfo({}, bytes, usage)) {
    const vk::MemoryRequirements needs = buffer_.getMemoryRequirements();
    memory_ = context_->device.allocateMemory(
        {needs.size, FindMappableType(*context_, needs.memoryTypeBits)});
    buffer_.bindMemory(*memory_, 0);
    mapped_ = static_cast<std::byte*>(memory_.mapMemory(0, VK_WHOLE_SIZE));
  }

  vk::Buffer handle() const { return *buffer_; }
  std::byte* mapped() const { return mapped_; }

 private:
  std::shared_ptr<Context> context_;
  vk::raii::DeviceMemory memory_ = nullptr;
  vk::raii::Buffer buffer_;
  std::byte* mapped_ = nullptr;
};

struct Pipeline {
  Pipeline(std::shared_ptr<Context> owner, const std::string& source, uint32_t buffers)
      : context(std::move(owner)) {
    const auto stage = vk::ShaderStageFlagBits::eCompute;
    std::vector<vk::DescriptorSetLayoutBinding> bindings;
    for (uint32_t i = 0; i < buffers; ++i) {
      bindings.emplace_back(i, vk::DescriptorType::eStorageBuffer, 1, stage);
    }
    bindings.emplace_back(buffers, vk::DescriptorType::eUniformBuffer, 1, stage);
    const vk::raii::Device& device = context->device;
    set_layout = device.createDescriptorSetLayout(
        {vk::DescriptorSetLayoutCreateFlagBits::ePushDescriptorKHR, bindings});
    const vk::PushConstantRange zero(stage, 0, sizeof(float));
    layout = device.createPipelineLayout({{}, *set_layout, zero});
    const std::vector<uint32_t> spirv = CompileToSpirv(source);
    const vk::raii::ShaderModule shader = device.createShaderModule({{}, spirv});
    handle = device.createComputePipeline(nullptr, {{}, {{}, stage, *shader, "main"}, *layout});
  }

  std::shared_ptr<Context> context;
  vk::raii::DescriptorSetLayout set_layout = nullptr;
  vk::raii::PipelineLayout layout = nullptr;
  vk::raii::Pipeline handle = nullptr;
};

// Records launches, and submits them when the host needs a result or the batch is full.
class Queue {
 public:
  explicit Queue(std::shared_ptr<Context> context)
      : context_(std::move(context)),
        queue_(context_->device, context_->family, 0),
        pool_(context_->device,
              {vk::CommandPoolCreateFlagBits::eResetCommandBuffer, context_->family}),
        commands_(std::move(context_->device.allocateCommandBuffers({*pool_, {}, 1}).front())),
        uniforms_(context_, kUniformBytes, vk::BufferUsageFlagBits::eUniformBuffer) {}

  const std::shared_ptr<Context>& context() const { return context_; }

  void Dispatch(const std::shared_ptr<Pipeline>& pipeline, std::span<Buffer* const> buffers,
                std::span<const std::byte> scalars, const std::array<int64_t, 3>& groups) {
    const std::lock_guard lock(mutex_);
    const size_t bytes = (scalars.size() / kUniformAlignment + 1) * kUniformAlignment;
    if (bytes > kUniformBytes) throw Error("a kernel has too many scalar parameters");
    if (uniforms_used_ + bytes > kUniformBytes) Submit();
    if (in_use_.empty()) commands_.begin({vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
    in_use_.push_back(pipeline);

    uint32_t binding = 0;
    const auto bind = [&](vk::DescriptorType type, const vk::DescriptorBufferInfo& range) {
      const vk::WriteDescriptorSet write({}, binding++, 0, type, {}, range);
      commands_.pushDescriptorSetKHR(vk::PipelineBindPoint::eCompute, *pipeline->layout, 0, write);
    };
    commands_.bindPipeline(vk::PipelineBindPoint::eCompute, *pipeline->handle);
    commands_.pushConstants<float>(*pipeline->layout, vk::ShaderStageFlagBits::eCompute, 0, 0.0F);
    for (Buffer* buffer : buffers) {
      in_use_.push_back(buffer->shared_from_this());
      bind(vk::DescriptorType::eStorageBuffer, {buffer->handle(), 0, VK_WHOLE_SIZE});
    }
    std::ranges::copy(scalars, uniforms_.mapped() + uniforms_used_);
    bind(vk::DescriptorType::eUniformBuffer, {uniforms_.handle(), uniforms_used_, bytes});
    uniforms_used_ += bytes;
    commands_.dispatch(groups[0], groups[1], groups[2]);
    MakeWritesVisible();
  }

  void Finish() {
    const std::lock_guard lock(mutex_);
    Translated([&] { Submit(); });
  }

 private:
  void MakeWritesVisible() const {
    using Access = vk::AccessFlagBits;
    using Stage = vk::PipelineStageFlagBits;
    const vk::MemoryBarrier barrier(Access::eShaderWrite,
                                    Access::eShaderRead | Access::eShaderWrite | Access::eHostRead);
    commands_.pipelineBarrier(Stage::eComputeShader, Stage::eComputeShader | Stage::eHost, {},
                              barrier, {}, {});
  }

  void Submit() {
    if (in_use_.empty()) return;
    const auto held = std::exchange(in_use_, {});
    uniforms_used_ = 0;
    commands_.end();
    queue_.submit(vk::SubmitInfo({}, {}, *commands_));
    queue_.waitIdle();
  }

  std::shared_ptr<Context> context_;
  std::mutex mutex_;
  vk::raii::Queue queue_;
  vk::raii::CommandPool pool_;
  vk::raii::CommandBuffer commands_;
  Buffer uniforms_;
  size_t uniforms_used_ = 0;
  // What the recorded commands refer to.
  std::vector<std::shared_ptr<const void>> in_use_;
};

class Kernel : public codegen::DeviceKernel {
 public:
  Kernel(std::shared_ptr<Queue> queue, std::shared_ptr<Pipeline> pipeline)
      : queue_(std::move(queue)), pipeline_(std::move(pipeline)) {}

  void Launch(const std::array<int64_t, 3>& groups,
              std::span<const codegen::KernelArgument> arguments) override {
    std::vector<Buffer*> buffers;
    std::vector<uint32_t> scalars;
    for (const codegen::KernelArgument& argument : arguments) {
      if (argument.memory != nullptr) {
        buffers.push_back(static_cast<Buffer*>(argument.memory));
      } else {
        scalars.push_back(static_cast<uint32_t>(argument.bits));
      }
    }
    Translated(
        [&] { queue_->Dispatch(pipeline_, buffers, std::as_bytes(std::span(scalars)), groups); });
  }

 private:
  std::shared_ptr<Queue> queue_;
  std::shared_ptr<Pipeline> pipeline_;
};

class Program : public codegen::DeviceProgram {
 public:
  Program(std::shared_ptr<Queue> queue, std::map<std::string, std::string> sources)
      : queue_(std::move(queue)), sources_(std::move(sources)) {}

  std::unique_ptr<codegen::DeviceKernel> GetKernel(
      const codegen::KernelSignature& signature) override {
    const auto source = sources_.find(signature.name);
    if (source == sources_.end()) throw Error("the module has no shader for " + signature.name);
    const auto buffers = std::ranges::count_if(signature.params, [](const auto& param) {
      return param.kind != codegen::ParamKind::kScalar;
    });
    const std::shared_ptr<Context>& context = queue_->context();
    const auto limit = context->physical.getProperties().limits.maxPerStageDescriptorStorageBuffers;
    if (buffers > limit) {
      throw Error(fmt::format("{} has {} buffers, but the device binds only {}", signature.name,
                              buffers, limit));
    }
    return std::make_unique<Kernel>(
        queue_,
        Translated([&] { return std::make_shared<Pipeline>(context, source->second, buffers); }));
  }

 private:
  std::shared_ptr<Queue> queue_;
  std::map<std::string, std::string> sources_;
};

class Device : public codegen::Device {
 public:
  explicit Device(const vk::raii::PhysicalDevice& physical)
      : info_(Describe(physical)),
        queue_(std::make_shared<Queue>(std::make_shared<Context>(physical))) {}

  const codegen::DeviceInfo& info() const override { return info_; }

  std::shared_ptr<codegen::Memory> Allocate(size_t bytes) override {
    const auto usage = vk::BufferUsageFlagBits::eStorageBuffer;
    return Translated([&] { return std::make_shared<Buffer>(queue_->context(), bytes, usage); });
  }

  void Upload(codegen::Memory& to, size_t offset, std::span<const std::byte> from) override {
    Wait();
    std::ranges::copy(from, static_cast<Buffer&>(to).mapped() + offset);
  }

  void Download(codegen::Memory& from, size_t offset, std::span<std::byte> to) override {
    Wait();
    std::copy_n(static_cast<Buffer&>(from).mapped() + offset, to.size(), to.begin());
  }

  std::unique_ptr<codegen::DeviceProgram> Load(const codegen::DeviceCode& code) override {
    return std::make_unique<Program>(queue_, code.kernel_sources);
  }

  void Wait() override { queue_->Finish(); }

 private:
  codegen::DeviceInfo info_;
  std::shared_ptr<Queue> queue_;
};

std::vector<codegen::DeviceInfo> ListDevices() {
  std::vector<codegen::DeviceInfo> devices;
  for (const auto& physical : PhysicalDevices()) devices.push_back(Describe(physical));
  return devices;
}

std::shared_ptr<codegen::Device> OpenDevice(int index) {
  const auto& devices = PhysicalDevices();
  if (index < 0 || index >= std::ssize(devices)) {
    throw Error(fmt::format("vulkan has no device {}; it has {}", index, devices.size()));
  }
  return Translated([&] { return std::make_shared<Device>(devices[index]); });
}

}  // namespace

codegen::Driver MakeDriver() { return {.list = ListDevices, .open = OpenDevice}; }

}  // namespace vulkan_backend
