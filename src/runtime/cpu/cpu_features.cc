#include "runtime/cpu/cpu_features.h"

#include <sys/auxv.h>

#include <algorithm>
#include <cstdint>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace codegen {
namespace {

enum CpuidRegister : uint8_t { kEax, kEbx, kEcx, kEdx };
// The registers that the system must save, as bits of XCR0.
constexpr unsigned kYmm = 0x06;
constexpr unsigned kZmm = 0xe6;

struct X86Feature {
  std::string_view name;
  unsigned leaf;
  unsigned subleaf;
  CpuidRegister word;
  int bit;
  unsigned state = 0;
};

constexpr unsigned kExtended = 0x80000001;
// clang-format off
constexpr X86Feature kX86Features[] = {
    {"sse3", 1, 0, kEcx, 0},                     {"ssse3", 1, 0, kEcx, 9},
    {"sse4.1", 1, 0, kEcx, 19},                  {"sse4.2", 1, 0, kEcx, 20},
    {"movbe", 1, 0, kEcx, 22},                   {"popcnt", 1, 0, kEcx, 23},
    {"fma", 1, 0, kEcx, 12, kYmm},               {"avx", 1, 0, kEcx, 28, kYmm},
    {"f16c", 1, 0, kEcx, 29, kYmm},              {"avx2", 7, 0, kEbx, 5, kYmm},
    {"bmi", 7, 0, kEbx, 3},                      {"bmi2", 7, 0, kEbx, 8},
    {"avx512f", 7, 0, kEbx, 16, kZmm},           {"avx512dq", 7, 0, kEbx, 17, kZmm},
    {"avx512ifma", 7, 0, kEbx, 21, kZmm},        {"avx512cd", 7, 0, kEbx, 28, kZmm},
    {"avx512bw", 7, 0, kEbx, 30, kZmm},          {"avx512vl", 7, 0, kEbx, 31, kZmm},
    {"avx512vbmi", 7, 0, kEcx, 1, kZmm},         {"avx512vbmi2", 7, 0, kEcx, 6, kZmm},
    {"gfni", 7, 0, kEcx, 8},                     {"avx512vnni", 7, 0, kEcx, 11, kZmm},
    {"avx512bitalg", 7, 0, kEcx, 12, kZmm},      {"avx512vpopcntdq", 7, 0, kEcx, 14, kZmm},
    {"avx512fp16", 7, 0, kEdx, 23, kZmm},        {"avxvnni", 7, 1, kEax, 4, kYmm},
    {"avx512bf16", 7, 1, kEax, 5, kZmm},         {"avxifma", 7, 1, kEax, 23, kYmm},
    {"avxvnniint8", 7, 1, kEdx, 4, kYmm},        {"avxneconvert", 7, 1, kEdx, 5, kYmm},
    {"avxvnniint16", 7, 1, kEdx, 10, kYmm},      {"egpr", 7, 1, kEdx, 21, 1 << 19},
    {"lzcnt", kExtended, 0, kEcx, 5},            {"sse4a", kExtended, 0, kEcx, 6},
    {"xop", kExtended, 0, kEcx, 11, kYmm},       {"fma4", kExtended, 0, kEcx, 16, kYmm},
    {"tbm", kExtended, 0, kEcx, 21},
};
// clang-format on

// By its bit in Linux's vector of capabilities.
struct ArmFeature {
  std::string_view name;
  int entry;
  int bit;
};

constexpr ArmFeature kArmFeatures[] = {
    {"lse", AT_HWCAP, 8},      {"fullfp16", AT_HWCAP, 10}, {"rdm", AT_HWCAP, 12},
    {"sha3", AT_HWCAP, 17},    {"dotprod", AT_HWCAP, 20},  {"sve", AT_HWCAP, 22},
    {"fp16fml", AT_HWCAP, 23}, {"sve2", AT_HWCAP2, 1},     {"i8mm", AT_HWCAP2, 13},
    {"bf16", AT_HWCAP2, 14},   {"cssc", AT_HWCAP2, 34},
};

#ifdef __x86_64__
bool HostHas(const X86Feature& feature) {
  unsigned words[4] = {};
  __get_cpuid(1, &words[kEax], &words[kEbx], &words[kEcx], &words[kEdx]);
  unsigned saved = 0;
  if ((words[kEcx] & bit_OSXSAVE) != 0) asm("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  return __get_cpuid_count(feature.leaf, feature.subleaf, &words[kEax], &words[kEbx], &words[kEcx],
                           &words[kEdx]) != 0 &&
         (words[feature.word] >> feature.bit & 1) != 0 && (saved & feature.state) == feature.state;
}
#endif

}  // namespace

bool IsKernelFeature(std::string_view architecture, std::string_view feature) {
  if (architecture == "x86_64")
    return std::ranges::count(kX86Features, feature, &X86Feature::name) > 0;
  return architecture == "aarch64" &&
         std::ranges::count(kArmFeatures, feature, &ArmFeature::name) > 0;
}

std::set<std::string> HostKernelFeatures() {
  std::set<std::string> features;
#ifdef __x86_64__
  features.emplace("x86_64-linux");
  for (const X86Feature& feature : kX86Features) {
    if (HostHas(feature)) features.emplace(feature.name);
  }
#elif defined(__aarch64__)
  features.emplace("aarch64-linux");
  for (const ArmFeature& feature : kArmFeatures) {
    if ((getauxval(feature.entry) >> feature.bit & 1) != 0) features.emplace(feature.name);
  }
#endif
  return features;
}

}  // namespace codegen
