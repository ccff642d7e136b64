#pragma once

// The part of CUDA's driver API that is used here, declared so that no toolkit is needed to build.

#include <fmt/core.h>

#include <cstddef>

#include "codegen/runtime/cuda.h"
#include "codegen/runtime/driver_support.h"

namespace codegen::cuda {

inline const SharedLibrary& Library() {
  static const SharedLibrary kLibrary("libcuda.so.1", "install NVIDIA's driver");
  return kLibrary;
}

template <typename... Args>
struct Entry {
  const char* name;
  // For destructors, which cannot report a failure.
  int (*unchecked)(Args...) = Library().Get<int(Args...)>(name);

  void operator()(Args... args) const {
    const int status = unchecked(args...);
    if (status == 0) return;
    const char* reason = nullptr;
    Library().Get<int(int, const char**)>("cuGetErrorString")(status, &reason);
    throw Error(
        fmt::format("{} failed: {}", name, reason != nullptr ? reason : "an unknown error"));
  }
};

using Stream = CUstream_st*;
using Pointer = std::byte*;

// Contexts, modules and functions are `void*`, and a device is its ordinal.
struct Api {
  Entry<unsigned> init{"cuInit"};
  Entry<int*> driver_version{"cuDriverGetVersion"};
  Entry<int*> device_count{"cuDeviceGetCount"};
  Entry<char*, int, int> device_name{"cuDeviceGetName"};
  Entry<int*, int, int> device_attribute{"cuDeviceGetAttribute"};
  Entry<size_t*, int> device_memory{"cuDeviceTotalMem_v2"};
  Entry<void**, int> retain_primary_context{"cuDevicePrimaryCtxRetain"};
  Entry<void*> push_context{"cuCtxPushCurrent_v2"};
  Entry<void**> pop_context{"cuCtxPopCurrent_v2"};
  Entry<int*> current_device{"cuCtxGetDevice"};
  Entry<> wait_for_context{"cuCtxSynchronize"};
  Entry<Stream*, unsigned> create_stream{"cuStreamCreate"};
  Entry<Stream, void**> stream_context{"cuStreamGetCtx"};
  Entry<Stream> wait_for_stream{"cuStreamSynchronize"};
  Entry<Pointer*, size_t> allocate{"cuMemAlloc_v2"};
  Entry<Pointer> free{"cuMemFree_v2"};
  Entry<Pointer, const void*, size_t, Stream> upload{"cuMemcpyHtoDAsync_v2"};
  Entry<void*, Pointer, size_t, Stream> download{"cuMemcpyDtoHAsync_v2"};
  Entry<Pointer, Pointer, size_t, Stream> copy{"cuMemcpyDtoDAsync_v2"};
  Entry<Pointer, unsigned char, size_t, Stream> fill{"cuMemsetD8Async"};
  Entry<void**, const void*> load_module{"cuModuleLoadData"};
  Entry<void*> unload_module{"cuModuleUnload"};
  Entry<void**, void*, const char*> get_function{"cuModuleGetFunction"};
  Entry<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream,
        const void**, void**>
      launch{"cuLaunchKernel"};

  Api() { init(0); }
};

inline const Api& Cu() {
  static const Api kApi;
  return kApi;
}

}  // namespace codegen::cuda
