// How the time and memory of our own passes grow when a function or a graph gets ten times as long.

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <limits>
#include <new>
#include <string>

#include "codegen/codegen/backend.h"
#include "codegen/graph/compile.h"
#include "codegen/ir/text.h"
#include "harness.h"

namespace {

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): operator new has no object.
std::atomic<size_t> live_bytes = 0;
std::atomic<size_t> peak_bytes = 0;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

}  // namespace

void* operator new(size_t bytes) {
  void* memory = std::malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  peak_bytes = std::max(peak_bytes.load(), live_bytes += malloc_usable_size(memory));
  return memory;
}

void operator delete(void* memory) noexcept {
  live_bytes -= malloc_usable_size(memory);
  std::free(memory);
}

void operator delete(void* memory, size_t /*bytes*/) noexcept { operator delete(memory); }

namespace codegen::bench {
namespace {

// One loop, in which each value feeds the next twice.
std::string LongBody(int length) {
  std::string text = "func f(x: f32[n], out y: f32[n]) {\nparallel i in 0..n {\nlet v0 = x[i]\n";
  for (int i = 0; i < length; ++i) {
    text += fmt::format("let v{} = v{} * v{} + x[min(i + {}, n - 1)]\n", i + 1, i, i, i % 7);
  }
  return text + fmt::format("y[i] = v{}\n}}\n}}", length);
}

// A chain of stages, each with a reduce.
std::string ManyStages(int length) {
  std::string text = "func f(t0: f32[n, c], out y: f32[n, c]) {\n";
  for (int i = 0; i < length; ++i) {
    text += fmt::format(R"(alloc t{1}: f32[n, c]
      parallel i in 0..n {{
        let s = reduce add(j in 0..c) {{ t{0}[i, j] }}
        parallel j in 0..c {{ t{1}[i, j] = t{0}[i, j] - s * {1}.0 }}
      }}
    )",
                        i, i + 1);
  }
  return text + fmt::format("parallel i in 0..n, j in 0..c {{ y[i, j] = t{}[i, j] }}\n}}", length);
}

struct Cost {
  double seconds = std::numeric_limits<double>::infinity();
  double bytes = 0;
};

// Residual layers of differing widths, so that no two kernels are equal.
graph::Graph DeepGraph(int depth) {
  graph::Graph g;
  const Var n = g.Symbol("n");
  const auto dense = [&](const graph::Value& x, int64_t rows, int64_t columns) {
    const graph::Value weights = g.Constant(Tensor::Zeros(kF32, {1, rows + columns}));
    return g.Map({n, columns}, [&](const Expr& i, const Expr& j) {
      return graph::Reduce(CombinerKind::kAdd, {{"k", rows}},
                           [&](const Expr& k) { return x(i, k) * weights(0, k + j); });
    });
  };
  graph::Value x = g.Input("x", kF32, {n, 64});
  for (int layer = 0; layer < depth; ++layer) {
    const graph::Value update = dense(dense(x, 64, 64 + layer), 64 + layer, 64);
    x = g.Map({n, 64},
              [&](const Expr& i, const Expr& j) { return Max(x(i, j) + update(i, j), 0); });
  }
  g.Output("y", x);
  return g;
}

Cost CostOf(const std::function<void()>& work) {
  Cost cost;
  for (int run = 0; run < 3; ++run) {
    const size_t before = peak_bytes = live_bytes.load();
    const std::clock_t start = std::clock();
    work();
    cost = {std::min(cost.seconds, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC),
            static_cast<double>(peak_bytes - before)};
  }
  return cost;
}

// Nothing here reaches a driver's compiler.
void Measure(const std::string& title, int length, const std::vector<std::string>& targets,
             const std::function<void(int, const std::string&)>& compile) {
  for (const std::string& target : targets) {
    const Cost small = CostOf([&] { compile(length, target); });
    const Cost large = CostOf([&] { compile(10 * length, target); });
    fmt::print(
        "{} {:<10} to {:<5} {:<7} {:7.1f} to {:7.1f} ms, {:4.1f}x | {:5.1f} to {:5.1f} MB, "
        "{:4.1f}x\n",
        length, title, 10 * length, target, small.seconds * 1e3, large.seconds * 1e3,
        large.seconds / small.seconds, small.bytes / 1e6, large.bytes / 1e6,
        large.bytes / small.bytes);
  }
}

void MeasureAll() {
  const auto emit = [](std::string (*write)(int)) {
    return [write](int length, const std::string& target) {
      Emit(Parse(write(length)), ResolveTarget(target));
    };
  };
  Measure("statements", 200, {"c", "opencl", "opengl"}, emit(LongBody));
  Measure("stages", 20, {"c", "opencl", "opengl"}, emit(ManyStages));
  // With the interpreter as its target, a graph's own passes are all that runs.
  Measure("layers", 100, {"interp"}, [](int depth, const std::string& target) {
    graph::Compile(DeepGraph(depth), target).Memory({{"n", 8}});
  });
}

}  // namespace
}  // namespace codegen::bench

int main() { return codegen::bench::Main(codegen::bench::MeasureAll); }
