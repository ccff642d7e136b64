// Memory-bound kernels under the default schedules, beside a copy of as many bytes.

#include <string>
#include <vector>

#include "codegen/ir/text.h"
#include "codegen/runtime/device.h"
#include "harness.h"

namespace codegen::bench {
namespace {

struct Workload {
  std::string file;
  std::string function;
  Sizes sizes;
  int64_t bytes_moved;
};

// `scale` stretches the leading dimension, so that a GPU's caches do not hold the data.
std::vector<Workload> Workloads(int64_t scale) {
  const std::string own = "bench/memory_bound.ir";
  const int64_t floats = scale << 24;
  const int64_t pixels = scale * 4 * 1080 * 1920;
  return {
      {own, "elementwise", {{"n", floats}}, 8 * floats},
      {own, "add", {{"n", floats}}, 12 * floats},
      {"examples/elementwise.ir", "scale_bias", {{"n", scale * 4096}, {"c", 4096}}, 8 * floats},
      {own, "hardswish", {{"n", scale * 8}, {"c", 64}, {"h", 128}, {"w", 128}}, 4 * floats},
      {own, "gelu_backward", {{"n", floats}}, 12 * floats},
      {own, "quantize", {{"n", floats}}, 5 * floats},
      {own, "rgba_to_planes", {{"n", scale * 4}, {"h", 1080}, {"w", 1920}}, 16 * pixels},
      {"examples/softmax.ir", "softmax", {{"n", scale * 4096}, {"c", 4096}}, 8 * floats},
      {"examples/layer_norm.ir", "layer_norm", {{"n", scale * 4096}, {"c", 4096}}, 8 * floats},
      {"examples/transpose.ir", "transpose", {{"n", scale * 2048}, {"c", 8192}}, 8 * floats},
      {"examples/sum.ir", "sum", {{"n", floats}}, 4 * floats},
  };
}

void Measure(const std::string& target) {
  std::vector<double> ratios;
  for (const Workload& workload : Workloads(OpenDevice(target)->is_host() ? 1 : 4)) {
    const LoweredFunc func = ParseFile(SourcePath(workload.file))[workload.function];
    ratios.push_back(Compete({Title(func.name, workload.sizes), target, "copy",
                              static_cast<double>(workload.bytes_moved), "GB/s"},
                             CheckedWork(func, target, workload.sizes),
                             CopyWork(target, workload.bytes_moved)));
  }
  PrintGeometricMean("memory-bound kernels on " + target, ratios);
}

}  // namespace
}  // namespace codegen::bench

int main(int argc, char** argv) {
  using namespace codegen::bench;
  return Main([&] {
    for (const std::string& target : ChooseTargets(argc, argv, {"llvm", "opencl", "cuda"})) {
      Measure(target);
    }
  });
}
