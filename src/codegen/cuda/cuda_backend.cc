#include <limits>

#include "codegen/codegen/codegen_cuda.h"

namespace codegen {
namespace {

bool DeviceHasBf16(int64_t index) {
  try {
    const std::vector<DeviceInfo> devices = ListDevices("cuda");
    return index >= 0 && index < std::ssize(devices) && devices[index].features.contains("bf16");
  } catch (const Error&) {
    return false;  // Opening the device reports it.
  }
}

Target MakeTarget(const TargetSpec& spec) {
  spec.ExpectOptions({"bf16", "device"});
  Target target;
  target.storage_types = {kI8, kI16, kI32, kI64, kU8, kU16, kU32, kU64, kF16, kF32, kF64};
  const bool has_bf16 = DeviceHasBf16(spec.Integer("device", 0));
  if (spec.Choice("bf16", has_bf16 ? "on" : "off", {"on", "off"}) == "on")
    target.storage_types.insert(kBF16);
  target.types.insert(target.storage_types.begin(), target.storage_types.end());
  // Registers have 32 bits, and CUDA 13.0 fails to wrap some negations of narrower integers.
  for (const DataType narrow : {kI8, kU8, kI16, kU16}) target.types.erase(narrow);
  target.atomic_types = {kI32, kU32, kU64, kF32, kF64};
  target.builtins = {"abs.f32",   "abs.f64",   "fma",       "fmod",
                     "mulhi.i32", "mulhi.u32", "mulhi.i64", "mulhi.u64"};
  for (const OpInfo& info : kOps) {
    if (info.op >= Op::kCopySign) target.builtins.emplace(info.name);
  }
  target.exact_division = true;
  target.flushes_denormals = false;
  target.vector_bytes = 16;
  target.max_lanes = 16;
  target.max_group_size = 1024;
  target.max_groups = std::numeric_limits<int32_t>::max();
  target.shared_bytes = int64_t{48} * 1024;
  target.subgroup_size = 32;
  return target;
}

DeviceCode Generate(const std::vector<Kernel>& kernels, const Target& target) {
  CodeGenCUDA printer(target);
  for (const Kernel& kernel : kernels) printer.AddFunction(kernel);
  return {printer.Finish(), {}, {}, printer.required_features()};
}

}  // namespace

void RegisterCudaBackend() {
  RegisterBackend({.name = "cuda",
                   .summary = "CUDA C++, compiled by NVRTC",
                   .make_target = MakeTarget,
                   .generate = Generate});
}

}  // namespace codegen
