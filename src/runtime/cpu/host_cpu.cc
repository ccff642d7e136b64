#include "runtime/cpu/host_cpu.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <fstream>

#include "codegen/support/error.h"
#include "runtime/cpu/thread_pool.h"

namespace codegen {
namespace {

std::string ProcessorName() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

}  // namespace

std::vector<std::string> HostInstructionSets() {
#ifdef __x86_64__
  // Every processor that has these also has the rest of its level.
  const bool v2 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt");
  const bool v3 = v2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                  __builtin_cpu_supports("bmi2");
  const bool v4 = v3 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  std::vector<std::string> sets = {"x86-64"};
  if (v2) sets.emplace_back("x86-64-v2");
  if (v3) sets.emplace_back("x86-64-v3");
  if (v4) sets.emplace_back("x86-64-v4");
  return sets;
#else
  utsname system{};
  uname(&system);
  return {system.machine};
#endif
}

DeviceInfo DescribeHostCpu() {
  const std::vector<std::string> sets = HostInstructionSets();
  const int threads = CpuThreadCount();
  return {.name = ProcessorName(),
          .details = fmt::format("{}, {} thread{}", sets.back(), threads, threads == 1 ? "" : "s"),
          .features = {sets.begin(), sets.end()},
          .max_allocation_bytes = HostDevice()->info().max_allocation_bytes};
}

void ExpectOnlyCpu(int index) {
  if (index != 0) throw Error(fmt::format("there is no device {}: the CPU is device 0", index));
}

}  // namespace codegen
