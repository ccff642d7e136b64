// Writes a function with the builder, compiles it, checks it against the interpreter and saves it.

#include <codegen/codegen/build.h>
#include <codegen/ir/builder.h>
#include <codegen/testing/check.h>

#include <iostream>

namespace cg = codegen;

namespace {

cg::LoweredFunc RowSums() {
  cg::FunctionBuilder f("row_sums");
  const cg::Var n = f.Symbol("n");
  const cg::Var c = f.Symbol("c");
  const cg::BufferRef x = f.Input("x", cg::kF32, {n, c});
  const cg::BufferRef y = f.Output("y", cg::kF32, {n});
  f.Parallel("i", n, [&](const cg::Expr& i) {
    y(i) = f.Reduce(cg::CombinerKind::kAdd, "j", c, [&](const cg::Expr& j) { return x(i, j); });
  });
  return f.Finish();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: compile OUT.cgm\n";
    return 2;
  }
  try {
    const cg::LoweredFunc func = RowSums();
    const cg::Module module = cg::Build({{func}}, "c");
    const cg::CheckReport report = cg::Checker(func).Check(module);
    std::cout << report.ToString() << '\n';
    if (!report.passed()) return 1;
    module.Save(argv[1]);
  } catch (const cg::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
