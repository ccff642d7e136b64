#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "codegen/codegen/codegen_opencl.h"
#include "runtime/opencl/capabilities.h"
#include "runtime/opencl/conventions.h"

namespace codegen {
namespace {

using opencl::Capabilities;

constexpr int kMaxGroupSize = 1024;
constexpr int64_t kLeastLocalBytes = 32768;
constexpr int64_t kDriverLocalBytes = 256;
constexpr int64_t kMesaLoopTrips = 65535;

Capabilities PortableDevice() {
  Capabilities device;
  device.info.features = {opencl::kImages, opencl::kInt64, opencl::kLongLoops};
  return device;
}

Capabilities DeviceOf(const TargetSpec& spec) {
  const int64_t index = spec.Integer("device", 0);
  if (spec.Choice("profile", "device", {"device", "portable"}) == "portable")
    return PortableDevice();
  try {
    const std::vector<Capabilities>& devices = opencl::AllDevices();
    if (index >= 0 && index < std::ssize(devices)) return devices[index];
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): opening the device reports it.
  }
  return PortableDevice();
}

// An option that follows the device unless it is "on" or "off".
bool IsUsed(const TargetSpec& spec, const std::string& option, bool device_has_it) {
  return spec.Choice(option, device_has_it ? "on" : "off", {"on", "off"}) == "on";
}

void DeclareTypes(const Capabilities& device, Target& target) {
  const auto add = [&](std::initializer_list<DataType> types) {
    target.types.insert(types);
    target.storage_types.insert(types);
  };
  target.storage_types.insert({kI8, kU8, kI16, kU16});
  // Without packed instructions they gain nothing, and NVIDIA's driver divides short16 wrongly.
  if (IsUsed(target.spec, "narrow", device.has_packed_integers)) add({kI8, kU8, kI16, kU16});
  if (device.Has(opencl::kInt64)) add({kI64, kU64});
  if (IsUsed(target.spec, "f64", device.Has(opencl::kFp64))) add({kI64, kU64, kF64});
  if (IsUsed(target.spec, "half", device.Has(opencl::kFp16Denormals))) add({kI16, kU16, kF16});
  if (device.Has(opencl::kInt64Atomics)) target.atomic_types.insert({kI64, kU64});
  target.storage_types.insert(kF16);
  target.texture_types = {kI8, kU8, kI16, kU16, kI32, kU32, kF16, kF32};
}

void DeclareMath(const Capabilities& device, Target& target) {
  // Not fmod, in which PoCL can loop for ever.
  target.builtins = {"any",   "mulhi", "popcount", "clz",   "isnan",   "isinf",   "copysign",
                     "floor", "ceil",  "trunc",    "round", "abs.f32", "abs.f64", "fma.f64"};
  if (device.has_fast_fma) target.builtins.insert("fma");
  if (device.is_full_profile) target.builtins.insert("div.f32");
  const bool trusts_f32 = target.spec.Choice("math", device.is_full_profile ? "driver" : "own",
                                             {"driver", "own"}) == "driver";
  for (const OpInfo& info : kOps) {
    // PoCL's vector forms of these are wrong in a small lane beside a huge one.
    const bool is_periodic = info.op == Op::kSin || info.op == Op::kCos || info.op == Op::kTan;
    if (info.op < Op::kRsqrt || is_periodic) continue;
    // With AVX-512, PoCL's f64 pow gives infinity for some of the smallest results.
    if (info.op != Op::kPow) {
      target.builtins.insert(fmt::format("{}{}", info.name, trusts_f32 ? "" : ".f64"));
    } else if (trusts_f32) {
      target.builtins.insert("pow.f32");
    }
  }
  target.exact_division = device.Has(opencl::kExactDivision);
  target.flushes_denormals = !device.Has(opencl::kDenormals);
}

void DeclareImages(const Capabilities& device, Target& target) {
  const bool images_only = target.spec.Choice("storage", "buffer", {"buffer", "image"}) == "image";
  if (!device.Has(opencl::kImages)) {
    if (!images_only) return;
    throw UnsupportedError("images", fmt::format("{} has no images", device.info.name));
  }
  target.max_image_side = device.max_image_side;
  // An output can take a second argument, for what it held before.
  target.max_texture_outputs = std::min(device.max_write_images, 8);
  target.max_texture_inputs = device.max_read_images - target.max_texture_outputs;
  if (images_only) target.fragments = FragmentUse::kPreferred;
}

Target MakeTarget(const TargetSpec& spec) {
  spec.ExpectOptions({"device", "f64", "half", "math", "narrow", "partial_groups", "profile",
                      "storage", "subgroups"});
  const Capabilities device = DeviceOf(spec);
  Target target;
  target.spec = spec;
  DeclareTypes(device, target);
  DeclareMath(device, target);
  DeclareImages(device, target);

  target.vector_bytes = 16;
  // Such a device takes vectors apart anyway, and NVIDIA's mixes up the lanes of wider ones.
  target.max_lanes = IsUsed(spec, "narrow", device.has_packed_integers) ? 16 : 4;
  target.vector_arithmetic = true;
  target.unaligned_access = true;

  target.max_group_size = std::min(device.max_group_size, kMaxGroupSize);
  target.max_groups = std::numeric_limits<int32_t>::max();
  // NVIDIA's driver takes a few bytes for itself. Every device must offer kLeastLocalBytes.
  target.shared_bytes = std::max(device.local_bytes - kDriverLocalBytes,
                                 std::min(device.local_bytes, kLeastLocalBytes));
  target.partial_groups = IsUsed(spec, "partial_groups", device.Has(opencl::kPartialGroups));
  if (IsUsed(spec, "subgroups", device.Has(opencl::kSubgroups))) {
    target.subgroup_size = opencl::kSubgroupSize;
  }
  if (!device.Has(opencl::kLongLoops)) target.max_loop_trips = kMesaLoopTrips;
  return target;
}

DeviceCode Generate(const std::vector<Kernel>& kernels, const Target& target) {
  CodeGenOpenCL printer(target);
  for (const Kernel& kernel : kernels) printer.AddFunction(kernel);
  DeviceCode code;
  code.source = printer.Finish();
  code.required_features = printer.required_features();
  return code;
}

}  // namespace

void RegisterOpenCLBackend() {
  RegisterBackend({.name = "opencl",
                   .summary = "OpenCL C 1.2, on buffers or images",
                   .make_target = MakeTarget,
                   .generate = Generate});
}

}  // namespace codegen
