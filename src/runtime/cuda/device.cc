#include <utility>
#include <vector>

#include "runtime/cuda/api.h"

namespace codegen {
namespace {

using cuda::Cu;
using cuda::Pointer;

// Makes a context current, and then leaves the thread's own as it was.
class Current {
 public:
  // If this fails, so does the call that needed it.
  explicit Current(void* context) : is_pushed_(Cu().push_context.unchecked(context) == 0) {}
  ~Current() {
    void* popped = nullptr;
    if (is_pushed_) Cu().pop_context.unchecked(&popped);
  }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;

 private:
  bool is_pushed_;
};

struct Queue {
  void* context = nullptr;
  cuda::Stream stream = nullptr;

  template <typename Entry, typename... Args>
  void Call(const Entry& entry, Args... args) const {
    const Current current(context);
    entry(args...);
  }

  // Owns an object that enqueued work may still be using when it is released.
  template <typename T>
  std::shared_ptr<T> Own(T* object, const cuda::Entry<T*>& release) const {
    return {object, [context = context, release](T* released) {
              const Current current(context);
              Cu().wait_for_context.unchecked();
              release.unchecked(released);
            }};
  }
};

class CudaKernel final : public DeviceKernel {
 public:
  CudaKernel(Queue queue, void* module, const KernelSignature& signature)
      : queue_(queue), group_size_(signature.group_size) {
    queue_.Call(Cu().get_function, &function_, module, signature.name.c_str());
  }

  void Launch(const std::array<int64_t, 3>& groups,
              std::span<const KernelArgument> arguments) override {
    const auto [x, y, z] = group_size_;
    queue_.Call(Cu().launch, function_, groups[0], groups[1], groups[2], x, y, z, 0, queue_.stream,
                PointerMemory::AddressesOf(arguments), nullptr);
  }

 private:
  Queue queue_;
  std::array<int, 3> group_size_;
  void* function_ = nullptr;
};

class CudaProgram final : public DeviceProgram {
 public:
  CudaProgram(Queue queue, const std::string& image) : queue_(queue) {
    void* module = nullptr;
    queue_.Call(Cu().load_module, &module, image.data());
    module_ = queue_.Own(module, Cu().unload_module);
  }

  std::unique_ptr<DeviceKernel> GetKernel(const KernelSignature& signature) override {
    return std::make_unique<CudaKernel>(queue_, module_.get(), signature);
  }

 private:
  Queue queue_;
  std::shared_ptr<void> module_;
};

int ComputeCapability(int device) {
  constexpr int kMajorAttribute = 75;
  constexpr int kMinorAttribute = 76;
  int major = 0;
  int minor = 0;
  Cu().device_attribute(&major, kMajorAttribute, device);
  Cu().device_attribute(&minor, kMinorAttribute, device);
  return 10 * major + minor;
}

DeviceInfo Describe(int device) {
  char name[256] = {};
  int version = 0;
  size_t bytes = 0;
  Cu().device_name(name, sizeof(name) - 1, device);
  Cu().driver_version(&version);
  Cu().device_memory(&bytes, device);
  const int capability = ComputeCapability(device);
  const auto text =
      fmt::format("sm_{}, CUDA {}.{}", capability, version / 1000, version % 1000 / 10);
  DeviceInfo info = {name, text, {}, bytes};
  if (capability >= 80) info.features.insert("bf16");
  return info;
}

class CudaDevice final : public PointerDevice {
 public:
  CudaDevice(Queue queue, bool is_adopted) : queue_(queue), is_adopted_(is_adopted) {
    queue_.Call(Cu().current_device, &device_);
    info_ = Describe(device_);
  }

  static CudaDevice& From(const Device* any) { return DeviceAs<CudaDevice>(any, "a CUDA device"); }

  cuda::Stream stream() const { return queue_.stream; }
  // The owner of an adopted stream orders its other work against ours. Nobody does for our own.
  void ExpectOtherStreams() {
    if (is_adopted_) return;
    pool_.WaitAtRelease([queue = queue_] { queue.Call(Cu().wait_for_context.unchecked); });
  }

  const DeviceInfo& info() const override { return info_; }

  std::shared_ptr<Memory> Allocate(size_t bytes) override { return pool_.Allocate(bytes); }

  void Upload(Memory& to, size_t offset, std::span<const std::byte> from) override {
    queue_.Call(Cu().upload, PointerMemory::Of(to) + offset, from.data(), from.size(),
                queue_.stream);
    Wait();
  }
  void Download(Memory& from, size_t offset, std::span<std::byte> to) override {
    queue_.Call(Cu().download, to.data(), PointerMemory::Of(from) + offset, to.size(),
                queue_.stream);
    Wait();
  }
  void Copy(Memory& to, Memory& from, size_t bytes) override {
    queue_.Call(Cu().copy, PointerMemory::Of(to), PointerMemory::Of(from), bytes, queue_.stream);
  }
  void Zero(Memory& memory) override {
    queue_.Call(Cu().fill, PointerMemory::Of(memory), 0, memory.bytes(), queue_.stream);
  }

  std::unique_ptr<DeviceProgram> Load(const DeviceCode& code) override {
    const std::string image = CompileCuda(code.source, ComputeCapability(device_));
    return std::make_unique<CudaProgram>(queue_, image);
  }
  void Wait() override { queue_.Call(Cu().wait_for_stream, queue_.stream); }

 private:
  Queue queue_;
  bool is_adopted_;
  int device_ = 0;
  DeviceInfo info_;
  MemoryPool pool_{[queue = queue_](size_t bytes) {
    Pointer data = nullptr;
    queue.Call(Cu().allocate, &data, bytes);
    return queue.Own(data, Cu().free);
  }};
};

int DeviceCount() {
  int count = 0;
  Cu().device_count(&count);
  return count;
}

std::vector<DeviceInfo> List() {
  std::vector<DeviceInfo> infos;
  for (int i = 0; i < DeviceCount(); ++i) infos.push_back(Describe(i));
  return infos;
}

// The device, and so its context and stream, last as long as the process.
std::shared_ptr<Device> Open(int index) {
  if (index >= DeviceCount()) return nullptr;
  Queue queue;
  Cu().retain_primary_context(&queue.context, index);
  queue.Call(Cu().create_stream, &queue.stream, 0);
  return std::make_shared<CudaDevice>(queue, /*is_adopted=*/false);
}

}  // namespace

void RegisterCudaDriver() { RegisterDriver("cuda", {List, Open}); }

std::shared_ptr<Device> AdoptCudaStream(CUstream_st* stream) {
  Queue queue = {nullptr, stream};
  Cu().stream_context(stream, &queue.context);
  return std::make_shared<CudaDevice>(queue, /*is_adopted=*/true);
}

Tensor WrapCudaPointer(const std::shared_ptr<Device>& device, void* data, DataType type,
                       Shape shape, Shape strides, std::shared_ptr<void> owner) {
  CudaDevice::From(device.get());
  return PointerMemory::Wrap(device, data, type, std::move(shape), std::move(strides),
                             std::move(owner));
}

CUstream_st* CudaStreamOf(const Device& device) { return CudaDevice::From(&device).stream(); }

void* CudaPointerOf(const Tensor& tensor) {
  CudaDevice::From(tensor.device().get()).ExpectOtherStreams();
  return PointerMemory::Of(*tensor.memory()) + tensor.byte_offset();
}

}  // namespace codegen
