#include "runtime/opencl/api.h"

#include <fmt/core.h>

#include "codegen/runtime/driver_support.h"

namespace codegen::opencl {
namespace {

Api LoadApi() {
  const SharedLibrary library("libOpenCL.so.1",
                              "install ocl-icd-libopencl1 and a driver such as pocl-opencl-icd");
  Api api;
#define CODEGEN_LOAD(name) api.name = library.Get<decltype(cl##name)>("cl" #name);
  CODEGEN_OPENCL_FUNCTIONS(CODEGEN_LOAD)
#undef CODEGEN_LOAD
  return api;
}

std::string StatusName(cl_int status) {
#define CODEGEN_NAME(name) \
  if (status == (name)) return #name;
  CODEGEN_NAME(CL_DEVICE_NOT_AVAILABLE)
  CODEGEN_NAME(CL_COMPILER_NOT_AVAILABLE)
  CODEGEN_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE)
  CODEGEN_NAME(CL_OUT_OF_RESOURCES)
  CODEGEN_NAME(CL_OUT_OF_HOST_MEMORY)
  CODEGEN_NAME(CL_IMAGE_FORMAT_NOT_SUPPORTED)
  CODEGEN_NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET)
  CODEGEN_NAME(CL_INVALID_VALUE)
  CODEGEN_NAME(CL_INVALID_CONTEXT)
  CODEGEN_NAME(CL_INVALID_COMMAND_QUEUE)
  CODEGEN_NAME(CL_INVALID_MEM_OBJECT)
  CODEGEN_NAME(CL_INVALID_IMAGE_SIZE)
  CODEGEN_NAME(CL_INVALID_BUILD_OPTIONS)
  CODEGEN_NAME(CL_INVALID_KERNEL_NAME)
  CODEGEN_NAME(CL_INVALID_ARG_VALUE)
  CODEGEN_NAME(CL_INVALID_ARG_SIZE)
  CODEGEN_NAME(CL_INVALID_KERNEL_ARGS)
  CODEGEN_NAME(CL_INVALID_WORK_GROUP_SIZE)
  CODEGEN_NAME(CL_INVALID_WORK_ITEM_SIZE)
  CODEGEN_NAME(CL_INVALID_OPERATION)
  CODEGEN_NAME(CL_INVALID_BUFFER_SIZE)
  CODEGEN_NAME(CL_INVALID_GLOBAL_WORK_SIZE)
#undef CODEGEN_NAME
  return fmt::format("error {}", status);
}

}  // namespace

const Api& Cl() {
  static const Api kApi = LoadApi();
  return kApi;
}

void Check(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS) return;
  throw Error(fmt::format("OpenCL cannot {}: {}", action, StatusName(status)));
}

}  // namespace codegen::opencl
