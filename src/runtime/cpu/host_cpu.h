#pragma once

#include <string>
#include <vector>

#include "codegen/runtime/device.h"

namespace codegen {

// The instruction sets that this processor runs, each including those before it:
// {"x86-64", "x86-64-v2", "x86-64-v3"}, or {"aarch64"}.
std::vector<std::string> HostInstructionSets();

// The processor's name and the number of threads, with the instruction sets as features.
DeviceInfo DescribeHostCpu();

// Throws Error unless `index` is 0.
void ExpectOnlyCpu(int index);

}  // namespace codegen
