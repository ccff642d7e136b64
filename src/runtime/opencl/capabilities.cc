#include "runtime/opencl/capabilities.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "codegen/support/error.h"
#include "runtime/opencl/api.h"
#include "runtime/opencl/conventions.h"

namespace codegen::opencl {
namespace {

// PoCL starts by making the whole process ignore division by zero. Our kernels never divide by
// zero, so the program gets its own handler back.
class SigfpeGuard {
 public:
  SigfpeGuard() { sigaction(SIGFPE, nullptr, &saved_); }
  ~SigfpeGuard() { sigaction(SIGFPE, &saved_, nullptr); }
  SigfpeGuard(const SigfpeGuard&) = delete;
  SigfpeGuard& operator=(const SigfpeGuard&) = delete;

 private:
  struct sigaction saved_ = {};
};

template <typename T>
T Ask(cl_device_id device, cl_device_info name) {
  return Query<T>(Cl().GetDeviceInfo, device, name);
}

std::string AskText(cl_device_id device, cl_device_info name) {
  return QueryText(Cl().GetDeviceInfo, device, name);
}

// Empty if the device has no partial work-groups.
std::string LanguageOfPartialGroups(cl_device_id device) {
  if (AskText(device, CL_DEVICE_VERSION) >= "OpenCL 3") {
    return Ask<cl_bool>(device, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) ? "CL3.0" : "";
  }
  return AskText(device, CL_DEVICE_OPENCL_C_VERSION).starts_with("OpenCL C 2") ? "CL2.0" : "";
}

std::set<std::string> FeaturesOf(cl_device_id device, const Capabilities& known) {
  const std::string extensions = " " + AskText(device, CL_DEVICE_EXTENSIONS) + " ";
  const auto has = [&](const char* name) {
    return extensions.find(fmt::format(" {} ", name)) != std::string::npos;
  };
  const auto floats_have = [&](cl_device_info type, cl_device_fp_config bits) {
    return (Ask<cl_device_fp_config>(device, type) & bits) == bits;
  };
  const std::vector<size_t> subgroup_sizes =
      has("cl_intel_required_subgroup_size")
          ? QueryList<size_t>(Cl().GetDeviceInfo, device, CL_DEVICE_SUB_GROUP_SIZES_INTEL)
          : std::vector<size_t>();
  const bool has_int64 = known.is_full_profile || has("cles_khr_int64");

  std::set<std::string> features;
  const auto add = [&](const char* feature, bool is_present) {
    if (is_present) features.insert(feature);
  };
  add(kDenormals, floats_have(CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_DENORM));
  add(kExactDivision, floats_have(CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT));
  add(kFp16, has("cl_khr_fp16") &&
                 floats_have(CL_DEVICE_HALF_FP_CONFIG, CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN));
  add(kFp16Denormals,
      features.contains(kFp16) && floats_have(CL_DEVICE_HALF_FP_CONFIG, CL_FP_DENORM));
  add(kFp64, has("cl_khr_fp64") && has_int64);
  add(kImages, Ask<cl_bool>(device, CL_DEVICE_IMAGE_SUPPORT));
  add(kInt64, has_int64);
  add(kInt64Atomics,
      has_int64 && has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"));
  // Mesa's software driver silently ends loops after 65,535 trips in all.
  add(kLongLoops, known.info.name.find("llvmpipe") == std::string::npos);
  add(kPartialGroups, !known.newest_language.empty());
  add(kSubgroups, has("cl_intel_subgroups") && has("cl_intel_subgroups_short") &&
                      has("cl_intel_subgroups_char") &&
                      std::ranges::count(subgroup_sizes, kSubgroupSize) > 0);
  return features;
}

std::vector<cl_device_id> DevicesOf(cl_platform_id platform) {
  cl_uint count = 0;
  if (Cl().GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_device_id> devices(count);
  if (count == 0) return devices;
  Check(Cl().GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr),
        "list its devices");
  return devices;
}

std::vector<Capabilities> FindDevices() {
  const SigfpeGuard guard;
  cl_uint count = 0;
  if (Cl().GetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) count = 0;
  std::vector<cl_platform_id> platforms(count);
  if (count > 0) Check(Cl().GetPlatformIDs(count, platforms.data(), nullptr), "list its platforms");

  std::vector<Capabilities> devices;
  int gpus = 0;
  for (cl_platform_id platform : platforms) {
    for (cl_device_id device : DevicesOf(platform)) {
      const bool is_gpu = (Ask<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
      devices.insert(is_gpu ? devices.begin() + gpus++ : devices.end(), Describe(device));
    }
  }
  if (!devices.empty()) return devices;
  throw Error(
      "there is no OpenCL device: install your GPU's driver, or pocl-opencl-icd for the CPU");
}

}  // namespace

Capabilities Describe(cl_device_id device) {
  Capabilities result;
  result.id = device;
  result.is_full_profile = AskText(device, CL_DEVICE_PROFILE) == "FULL_PROFILE";
  result.has_fast_fma =
      (Ask<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_FMA) != 0;
  result.has_packed_integers = Ask<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT) > 1;
  result.newest_language = LanguageOfPartialGroups(device);
  // The smaller of the limits on a whole group and on its first dimension.
  std::vector<size_t> sizes =
      QueryList<size_t>(Cl().GetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  sizes.resize(1, 1);
  result.max_group_size =
      static_cast<int>(std::min(sizes[0], Ask<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)));
  result.local_bytes = static_cast<int64_t>(Ask<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE));
  result.max_image_side =
      static_cast<int64_t>(std::min(Ask<size_t>(device, CL_DEVICE_IMAGE2D_MAX_WIDTH),
                                    Ask<size_t>(device, CL_DEVICE_IMAGE2D_MAX_HEIGHT)));
  result.max_read_images = static_cast<int>(Ask<cl_uint>(device, CL_DEVICE_MAX_READ_IMAGE_ARGS));
  result.max_write_images = static_cast<int>(Ask<cl_uint>(device, CL_DEVICE_MAX_WRITE_IMAGE_ARGS));
  result.sub_buffer_alignment =
      std::max(Ask<cl_uint>(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1U);

  const std::string platform = QueryText(
      Cl().GetPlatformInfo, Ask<cl_platform_id>(device, CL_DEVICE_PLATFORM), CL_PLATFORM_NAME);
  result.info.name = AskText(device, CL_DEVICE_NAME);
  result.info.details = fmt::format("{} {}", platform, AskText(device, CL_DRIVER_VERSION));
  result.info.max_allocation_bytes = Ask<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  result.info.features = FeaturesOf(device, result);
  return result;
}

const std::vector<Capabilities>& AllDevices() {
  // Never destroyed, like the devices that are opened from it.
  static const auto& kDevices = *new std::vector<Capabilities>(FindDevices());
  return kDevices;
}

}  // namespace codegen::opencl
