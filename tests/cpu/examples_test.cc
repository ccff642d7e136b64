// The examples under the options that change what the CPU backends generate.

#include <gtest/gtest.h>

#include <filesystem>

#include "codegen/runtime/device.h"
#include "common/environment.h"
#include "common/expect.h"
#include "common/targets.h"
#include "cpu/cpu_targets.h"

namespace codegen {
namespace {

class CpuOptionsTest : public TargetTest {};

TEST_P(CpuOptionsTest, ExamplesMatchTheInterpreter) {
  Program program;
  for (const char* name :
       {"argmax", "gather", "layer_norm", "matmul", "photo", "softmax", "transpose"}) {
    program.functions.push_back(
        ParseFile(SourceDir() / "examples" / (std::string(name) + ".ir")).functions[0]);
  }
  ExpectMatches(program, GetParam(),
                {{{"n", 19}, {"c", 71}, {"m", 13}, {"k", 5}, {"h", 3}, {"w", 11}}});
}

TEST_P(CpuOptionsTest, EveryWidthOfVectorKeepsItsMeaning) {
  ExpectMatches(R"(
    func widths(a: u8[n], b: i16[n], c: f32[n], d: f64[n], h: f16[n], flag: bool[n],
                out p: i8[n], out q: u64[n], out r: f16[n], out s: bool[n], out t: f64[n]) {
      parallel i in 0..n {
        p[i] = select(d[i] > f64(c[i]), i8(c[i]), i8(a[i] + 200) >> 1)
        q[i] = u64(b[i]) * u64(a[i]) + u64(select(flag[i], clz(b[i]), mulhi(b[i], b[i])))
        r[i] = select(a[i] > 99, f16(floor(c[i])), h[i])
        s[i] = flag[i] != (b[i] < i16(a[i]))
        t[i] = sqrt(abs(d[i])) + f64(round(c[i]))
      }
    })",
                GetParam(), {{{"n", 1}}, {{"n", 203}}});
}

std::vector<std::string> TargetsWithOptions() {
  std::vector<std::string> targets;
  for (const std::string& backend : CpuBackends()) {
    for (const char* options : {"cpu=generic", "vector_bytes=0", "cpu=x86-64-v3"}) {
      const bool can_run = ListDevices("c")[0].features.contains("x86-64-v3");
      if (can_run || options != std::string("cpu=x86-64-v3"))
        targets.push_back(backend + ":" + options);
    }
    targets.push_back(backend);
  }
  return targets;
}

CODEGEN_INSTANTIATE_FOR_TARGETS(CpuOptionsTest, TargetsWithOptions());

}  // namespace
}  // namespace codegen
