#include "cuda.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "codegen/runtime/cuda.h"
#include "codegen/runtime/driver_support.h"
#include "codegen/support/error.h"

namespace codegen::python {

#if CODEGEN_HAS_CUDA
namespace {

constexpr intptr_t kDefaultStream = 1;

template <typename... Args>
int TryDriver(const char* name, Args... args) {
  static const SharedLibrary kLibrary("libcuda.so.1", "install NVIDIA's driver");
  return kLibrary.Get<int(Args...)>(name)(args...);
}

template <typename... Args>
void CallDriver(const char* name, Args... args) {
  if (const int status = TryDriver(name, args...); status != 0) {
    throw Error(std::string(name) + " failed with CUDA error " + std::to_string(status));
  }
}

CUstream_st* AsStream(intptr_t stream) { return reinterpret_cast<CUstream_st*>(stream); }

class ContextScope {
 public:
  explicit ContextScope(void* context) { CallDriver("cuCtxPushCurrent_v2", context); }
  ~ContextScope() {
    void* popped = nullptr;
    TryDriver("cuCtxPopCurrent_v2", &popped);
  }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
};

// The context of the shared device, which is the one that frameworks use too.
void* PrimaryContext(int ordinal) {
  void* context = nullptr;
  const auto shared = OpenDevice("cuda:device=" + std::to_string(ordinal));
  CallDriver("cuStreamGetCtx", CudaStreamOf(*shared), &context);
  return context;
}

struct KnownDevice {
  std::shared_ptr<const Device> device;
  std::optional<CudaPlace> place;
};

// Never destroyed, since the driver may be gone by then.
std::vector<KnownDevice>& KnownDevices() {
  static auto* const kKnown = new std::vector<KnownDevice>;
  return *kKnown;
}

std::optional<CudaPlace> FindPlace(const Device& device) {
  CUstream_st* stream = nullptr;
  try {
    stream = CudaStreamOf(device);
  } catch (const Error&) {
    return std::nullopt;
  }
  CudaPlace place = {.stream = reinterpret_cast<intptr_t>(stream)};
  void* context = nullptr;
  CallDriver("cuStreamGetCtx", stream, &context);
  const ContextScope scope(context);
  CallDriver("cuCtxGetDevice", &place.ordinal);
  return place;
}

}  // namespace

std::optional<CudaPlace> CudaPlaceOf(const Device& device) {
  if (device.is_host()) return std::nullopt;
  for (const KnownDevice& known : KnownDevices()) {
    if (known.device.get() == &device) return known.place;
  }
  KnownDevices().push_back({device.shared_from_this(), FindPlace(device)});
  return KnownDevices().back().place;
}

std::shared_ptr<Device> DeviceForCudaStream(intptr_t stream, int ordinal) {
  if (stream < 0) throw Error("a CUDA stream is not negative");
  stream = std::max(stream, kDefaultStream);
  for (const auto& [device, place] : KnownDevices()) {
    if (place && place->stream == stream && place->ordinal == ordinal) {
      return std::const_pointer_cast<Device>(device);
    }
  }
  // The default stream belongs to whichever context is current.
  const ContextScope scope(PrimaryContext(ordinal));
  std::shared_ptr<Device> device = AdoptCudaStream(AsStream(stream));
  KnownDevices().push_back({device, CudaPlace{ordinal, stream, /*is_adopted=*/true}});
  return device;
}

void MakeStreamWait(intptr_t waiting, const CudaPlace& place) {
  waiting = std::max(waiting, kDefaultStream);
  if (waiting == place.stream) return;
  constexpr unsigned kDisableTiming = 2;
  const ContextScope scope(PrimaryContext(place.ordinal));
  void* event = nullptr;
  CallDriver("cuEventCreate", &event, kDisableTiming);
  // The driver keeps an event for as long as a stream waits for it.
  const std::shared_ptr<void> owner(event, [](void* e) { TryDriver("cuEventDestroy_v2", e); });
  CallDriver("cuEventRecord", event, AsStream(place.stream));
  CallDriver("cuStreamWaitEvent", AsStream(waiting), event, 0U);
}

Tensor WrapCuda(const std::shared_ptr<Device>& device, void* data, DataType type, Shape shape,
                Shape strides, std::shared_ptr<void> owner) {
  for (size_t i = 0; i < shape.size(); ++i) {
    if (strides[i] >= 0) continue;
    if (shape[i] > 1) throw Error("has a negative stride, which a CUDA tensor may not");
    strides[i] = 0;
  }
  return WrapCudaPointer(device, data, type, std::move(shape), std::move(strides),
                         std::move(owner));
}

void* CudaData(const Tensor& tensor) { return CudaPointerOf(tensor); }

#else

std::optional<CudaPlace> CudaPlaceOf(const Device& /*device*/) { return std::nullopt; }

std::shared_ptr<Device> DeviceForCudaStream(intptr_t /*stream*/, int /*ordinal*/) {
  throw Error("this library was built without CUDA");
}

// No device has a CudaPlace, so these are never reached.
void MakeStreamWait(intptr_t /*waiting*/, const CudaPlace& /*place*/) {}
Tensor WrapCuda(const std::shared_ptr<Device>& /*device*/, void* /*data*/, DataType /*type*/,
                Shape /*shape*/, Shape /*strides*/, std::shared_ptr<void> /*owner*/) {
  return {};
}
void* CudaData(const Tensor& /*tensor*/) { return nullptr; }

#endif

}  // namespace codegen::python
