// A stand-in for libcuda.so.1 that runs kernels on the host, so that CI without a GPU exercises the
// CUDA device and the generated code. It keeps the driver's rules on contexts and launch limits.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "threads.h"

namespace {

constexpr int kInvalidValue = 1;
constexpr int kOutOfMemory = 2;
constexpr int kInvalidContext = 201;
constexpr int kNotFound = 500;
constexpr int kLaunchFailed = 719;

thread_local std::vector<void*> contexts;

// Contexts and streams hold nothing, so all have one address.
void* Handle() {
  static int handle;
  return &handle;
}

template <typename Action>
int InContext(const Action& action) {
  return contexts.empty() ? kInvalidContext : action();
}

int Move(void* to, const void* from, size_t bytes) {
  return InContext([&] { return std::memmove(to, from, bytes), 0; });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter)
extern "C" {

int cuInit(unsigned) { return 0; }
int cuGetErrorString(int status, const char** text) {
  return *text = status == kOutOfMemory ? "out of memory" : "the emulator refuses", 0;
}
int cuDriverGetVersion(int* version) { return *version = 13000, 0; }
int cuDeviceGetCount(int* count) { return *count = 1, 0; }
int cuDeviceGetName(char* name, int size, int) { return std::strncpy(name, "emulator", size), 0; }
// Only the compute capability is asked for.
int cuDeviceGetAttribute(int* value, int attribute, int) {
  return *value = attribute == 75 ? 9 : 0, 0;
}
int cuDeviceTotalMem_v2(size_t* bytes, int) { return *bytes = size_t{1} << 32, 0; }

int cuDevicePrimaryCtxRetain(void** context, int) { return *context = Handle(), 0; }
int cuCtxPushCurrent_v2(void* context) {
  return context == Handle() ? contexts.push_back(context), 0 : kInvalidContext;
}
int cuCtxPopCurrent_v2(void**) {
  return InContext([] { return contexts.pop_back(), 0; });
}
int cuCtxGetDevice(int* device) {
  return InContext([&] { return *device = 0; });
}
int cuCtxSynchronize() {
  return InContext([] { return 0; });
}
int cuStreamCreate(void** stream, unsigned) {
  return InContext([&] { return *stream = Handle(), 0; });
}
int cuStreamGetCtx(void*, void** context) { return *context = Handle(), 0; }
int cuStreamSynchronize(void*) { return cuCtxSynchronize(); }

int cuMemAlloc_v2(void** data, size_t bytes) {
  if (bytes == 0) return kInvalidValue;
  return InContext([&] { return posix_memalign(data, 256, bytes) == 0 ? 0 : kOutOfMemory; });
}
int cuMemFree_v2(void* data) {
  return InContext([&] { return std::free(data), 0; });
}
int cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t bytes, void*) {
  return Move(to, from, bytes);
}
int cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t bytes, void*) {
  return Move(to, from, bytes);
}
int cuMemcpyDtoDAsync_v2(void* to, const void* from, size_t bytes, void*) {
  return Move(to, from, bytes);
}
int cuMemsetD8Async(void* to, unsigned char value, size_t bytes, void*) {
  return InContext([&] { return std::memset(to, value, bytes), 0; });
}

int cuModuleLoadData(void** module, const char* path) {
  *module = dlopen(path, RTLD_NOW);
  unlink(path);
  return InContext([&] { return *module != nullptr ? 0 : kInvalidValue; });
}
int cuModuleUnload(void* module) {
  return InContext([&] { return dlclose(module); });
}
int cuModuleGetFunction(void** function, void* module, const char* name) {
  *function = dlsym(module, ("launch_" + std::string(name)).c_str());
  return *function != nullptr ? 0 : kNotFound;
}

// The shared passes fuse a launch into its first dimension.
int cuLaunchKernel(void (*kernel)(void**), unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                   unsigned threads, unsigned threads_y, unsigned threads_z, unsigned, void*,
                   void** args, void**) {
  if (blocks == 0 || threads == 0 || threads > 1024 ||
      blocks_y * blocks_z * threads_y * threads_z != 1) {
    return kInvalidValue;
  }
  return InContext(
      [&] { return emulator::RunGrid(kernel, args, blocks, threads) ? 0 : kLaunchFailed; });
}
}
// NOLINTEND(readability-identifier-naming, readability-named-parameter)
