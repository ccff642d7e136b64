#pragma once

// The extensions of a processor that compiled kernels may use, under LLVM's names.

#include <set>
#include <string>
#include <string_view>

namespace codegen {

// Whether a module for `architecture` ("x86_64") should record that it needs the feature. The
// others are for cryptography or for the system, or are only advice on tuning.
bool IsKernelFeature(std::string_view architecture, std::string_view feature);

// Those that this processor has, and its platform: "x86_64-linux".
std::set<std::string> HostKernelFeatures();

}  // namespace codegen
