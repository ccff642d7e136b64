// Matrix products of symbolic size under the default schedules, beside OpenBLAS.

#include <cblas.h>
#include <fmt/core.h>

#include <string>
#include <vector>

#include "codegen/ir/text.h"
#include "harness.h"

namespace codegen::bench {
namespace {

struct Product {
  int batch;
  int m;
  int n;
  int k;
  bool transposes_a = false;
  bool transposes_b = false;
};

constexpr Product kProducts[] = {
    {1, 1024, 1024, 1024},
    {1, 1023, 1025, 1001},
    {1, 1024, 1024, 1024, true, false},
    {1, 1024, 1024, 1024, false, true},
    {48, 128, 128, 64},
    {1, 16, 2048, 1024},
    {1, 8192, 32, 512},
};

LoweredFunc FunctionFor(const Product& product) {
  return Parse(fmt::format(
                   R"(
    func matmul(a: f32[batch, {}], b: f32[batch, {}], out c: f32[batch, m, n]) {{
      parallel s in 0..batch, i in 0..m, j in 0..n {{
        c[s, i, j] = reduce add(p in 0..k) {{ a[s, {}] * b[s, {}] }}
      }}
    }})",
                   product.transposes_a ? "k, m" : "m, k", product.transposes_b ? "n, k" : "k, n",
                   product.transposes_a ? "p, i" : "i, p", product.transposes_b ? "j, p" : "p, j"))
      .functions[0];
}

Work BlasWork(const Product& product, const Arguments& arguments) {
  return {[=] {
    const auto [batch, m, n, k, transposes_a, transposes_b] = product;
    for (int64_t s = 0; s < batch; ++s) {
      const auto matrix = [&](const std::string& name) {
        const auto& tensor = std::get<Tensor>(arguments.at(name));
        return tensor.data<float>() + s * tensor.strides()[0];
      };
      cblas_sgemm(CblasRowMajor, transposes_a ? CblasTrans : CblasNoTrans,
                  transposes_b ? CblasTrans : CblasNoTrans, m, n, k, 1, matrix("a"),
                  transposes_a ? m : k, matrix("b"), transposes_b ? k : n, 0, matrix("c"), n);
    }
  }};
}

void Measure(const std::string& target) {
  std::vector<double> ratios;
  for (const Product& product : kProducts) {
    const LoweredFunc func = FunctionFor(product);
    const Sizes sizes = {
        {"batch", product.batch}, {"m", product.m}, {"n", product.n}, {"k", product.k}};
    const std::string title = fmt::format(
        "matmul {}{} {}x{}x{}x{}", product.transposes_a ? 'T' : 'N',
        product.transposes_b ? 'T' : 'N', product.batch, product.m, product.n, product.k);
    const double operations = 2.0 * product.batch * product.m * product.n * product.k;
    ratios.push_back(Compete({title, target, "OpenBLAS", operations, "GFLOP/s"},
                             CheckedWork(func, target, sizes),
                             BlasWork(product, MakeArguments(func, sizes))));
  }
  PrintGeometricMean("matrix products on " + target, ratios);
}

}  // namespace
}  // namespace codegen::bench

int main(int argc, char** argv) {
  using namespace codegen::bench;
  openblas_set_num_threads(ThreadCount());
  fmt::print("{}, {} threads\n", openblas_get_config(), openblas_get_num_threads());
  return Main([&] {
    for (const std::string& target : ChooseTargets(argc, argv, {"llvm"})) Measure(target);
  });
}
