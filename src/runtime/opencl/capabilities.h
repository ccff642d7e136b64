#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "codegen/runtime/device.h"

struct _cl_device_id;  // NOLINT(bugprone-reserved-identifier): OpenCL's own name.

namespace codegen::opencl {

// What a device can do. The defaults are what nearly every OpenCL 1.2 device has.
struct Capabilities {
  _cl_device_id* id = nullptr;
  DeviceInfo info;
  // Whether the math functions keep the error bounds that the IR asks for.
  bool is_full_profile = true;
  bool has_fast_fma = false;
  // Whether one instruction works on several 16-bit integers.
  bool has_packed_integers = false;
  // The -cl-std under which work-groups may be partial.
  std::string newest_language;
  int max_group_size = 128;
  int64_t local_bytes = 16384;
  int64_t max_image_side = 8192;
  int max_read_images = 8;
  int max_write_images = 1;
  size_t sub_buffer_alignment = 1;

  bool Has(const char* feature) const { return info.features.contains(feature); }
};

Capabilities Describe(_cl_device_id* device);

// Every platform's devices, GPUs first. Throws Error, saying what to install, if there is none.
const std::vector<Capabilities>& AllDevices();

}  // namespace codegen::opencl
