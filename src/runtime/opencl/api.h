#pragma once

// The entry points of the OpenCL ICD loader, and safe ways to call them.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <unistd.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace codegen::opencl {

// All are in OpenCL 1.2.
// clang-format off
#define CODEGEN_OPENCL_FUNCTIONS(X)                                                                \
  X(BuildProgram) X(CreateBuffer) X(CreateCommandQueue) X(CreateContext) X(CreateImage)            \
  X(CreateKernel) X(CreateProgramWithSource) X(CreateSubBuffer) X(EnqueueCopyBuffer)               \
  X(EnqueueCopyBufferToImage) X(EnqueueCopyImage) X(EnqueueCopyImageToBuffer) X(EnqueueFillBuffer) \
  X(EnqueueNDRangeKernel) X(EnqueueReadBuffer) X(EnqueueWriteBuffer) X(Finish)                     \
  X(GetCommandQueueInfo) X(GetDeviceIDs) X(GetDeviceInfo) X(GetImageInfo) X(GetMemObjectInfo)      \
  X(GetPlatformIDs) X(GetPlatformInfo) X(GetProgramBuildInfo) X(ReleaseCommandQueue)               \
  X(ReleaseContext) X(ReleaseKernel) X(ReleaseMemObject) X(ReleaseProgram) X(RetainCommandQueue)   \
  X(RetainContext) X(RetainMemObject) X(SetKernelArg)
// clang-format on

struct Api {
#define CODEGEN_DECLARE(name) decltype(&cl##name) name = nullptr;
  CODEGEN_OPENCL_FUNCTIONS(CODEGEN_DECLARE)
#undef CODEGEN_DECLARE
  pid_t process = getpid();
};

// Throws Error, saying what to install, if there is no loader.
const Api& Cl();

// Unless `status` is success, throws Error: "OpenCL cannot <action>: CL_OUT_OF_RESOURCES".
void Check(cl_int status, std::string_view action);

// Whether the driver was started by a parent of this process. Then any call may crash or hang.
inline bool IsForked() { return Cl().process != getpid(); }

struct Releaser {
  void operator()(cl_context context) const { Release(Cl().ReleaseContext, context); }
  void operator()(cl_command_queue queue) const { Release(Cl().ReleaseCommandQueue, queue); }
  void operator()(cl_mem memory) const { Release(Cl().ReleaseMemObject, memory); }
  void operator()(cl_program program) const { Release(Cl().ReleaseProgram, program); }
  void operator()(cl_kernel kernel) const { Release(Cl().ReleaseKernel, kernel); }

  static void Release(auto function, auto object) {
    if (!IsForked()) function(object);
  }
};

// One reference to an OpenCL object.
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser>;

// Calls a clCreate function with all of its arguments but the last.
template <typename Function, typename... Args>
auto Create(std::string_view action, Function function, Args... args) {
  cl_int status = CL_SUCCESS;
  Owned<decltype(function(args..., &status))> object(function(args..., &status));
  Check(status, action);
  return object;
}

// These call a clGet...Info function. What the driver does not know is zero, or empty.
template <typename T, typename Function, typename... Args>
T Query(Function function, Args... args) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
  return function(args..., sizeof(T), &value, nullptr) == CL_SUCCESS ? value : T{};
}

template <typename T, typename Function, typename... Args>
std::vector<T> QueryList(Function function, Args... args) {
  size_t bytes = 0;
  if (function(args..., 0, nullptr, &bytes) != CL_SUCCESS || bytes == 0) return {};
  std::vector<T> values(bytes / sizeof(T));
  if (function(args..., bytes, values.data(), nullptr) != CL_SUCCESS) return {};
  return values;
}

template <typename Function, typename... Args>
std::string QueryText(Function function, Args... args) {
  std::vector<char> text = QueryList<char>(function, args...);
  text.push_back('\0');
  return text.data();
}

}  // namespace codegen::opencl
