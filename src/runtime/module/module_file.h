#pragma once

// The .cgm format, which docs/runtime.md specifies.

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/plan/plan.h"

namespace codegen {

inline constexpr uint32_t kModuleFormatVersion = 1;
inline constexpr int64_t kMaxModuleBytes = int64_t{1} << 30;

std::string EncodeModule(const ModulePlan& plan);
// Throws Error with the reason unless `contents` is a whole, valid module.
ModulePlan DecodeModule(std::string_view contents);

}  // namespace codegen
