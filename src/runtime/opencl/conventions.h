#pragma once

// What generated OpenCL C and the runtime agree on. Saved modules depend on all of it.

#include <algorithm>
#include <cstdint>

#include "codegen/runtime/device.h"

namespace codegen::opencl {

// Entries of DeviceInfo::features.
inline constexpr char kDenormals[] = "denormals";
inline constexpr char kExactDivision[] = "exact division";
inline constexpr char kFp16[] = "fp16";
inline constexpr char kFp16Denormals[] = "fp16 denormals";
inline constexpr char kFp64[] = "fp64";
inline constexpr char kImages[] = "images";
inline constexpr char kInt64[] = "int64";
inline constexpr char kInt64Atomics[] = "int64 atomics";
inline constexpr char kLongLoops[] = "long loops";
inline constexpr char kPartialGroups[] = "partial groups";
// Intel's, of kSubgroupSize lanes, with shuffles and block loads and stores.
inline constexpr char kSubgroups[] = "sub-groups";

inline constexpr int kSubgroupSize = 16;

// A texture is folded into rows of this many texels, which every full-profile device allows.
inline constexpr int kFoldBits = 13;
inline constexpr int64_t kFoldWidth = int64_t{1} << kFoldBits;

// The most work-items along a side of an image. Code that needs kLongLoops strides over the rest.
inline constexpr int64_t kImageGridSide = 2048;

inline bool IsImage(const KernelParam& param) {
  return param.kind == ParamKind::kBuffer && param.storage != Storage::kLinear;
}

// Whether a fragment kernel's one dimension is launched as the rows and columns of a folded
// texture. Otherwise its two dimensions are those of an image.
inline bool IsFolded(const KernelSignature& signature) {
  return std::ranges::none_of(signature.params, [](const KernelParam& param) {
    return param.storage == Storage::kImage && param.access != Access::kIn;
  });
}

// An image is either read_only or write_only, so one that is both is two arguments, in that order.
inline bool HasReadArgument(const KernelParam& param) { return param.access != Access::kOut; }
inline bool HasWriteArgument(const KernelParam& param) { return param.access != Access::kIn; }

}  // namespace codegen::opencl
