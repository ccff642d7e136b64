#pragma once

#include <string>
#include <vector>

#include "common/environment.h"
#include "common/expect.h"
#include "runtime/runtime_test.h"

namespace codegen {

inline Program GpuFeatures() { return ParseFile(SourceDir() / "tests/common/gpu_features.ir"); }

// `target` with one more option.
inline std::string With(const std::string& target, const std::string& option) {
  return target + (target.find(':') == std::string::npos ? ":" : ",") + option;
}

inline bool DeviceHas(const std::string& target, const std::string& feature) {
  return OpenDevice(target)->info().features.contains(feature);
}

}  // namespace codegen
