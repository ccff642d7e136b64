// Loads the module that compile.cc saved, and runs it on this program's own memory.

#include <codegen/runtime/module.h>
#include <codegen/support/error.h>

#include <array>
#include <iostream>

namespace cg = codegen;

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: deploy MODULE.cgm\n";
    return 2;
  }
  try {
    std::array<float, 6> x = {1, 2, 3, 4, 5, 6};
    const cg::Function row_sums = cg::Module::Load(argv[1])["row_sums"];
    const cg::Tensor y =
        row_sums({{"x", cg::Tensor::Wrap(x.data(), cg::kF32, {2, 3})}})[0].CopyTo();
    std::cout << y.data<float>()[0] << ' ' << y.data<float>()[1] << '\n';
  } catch (const cg::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
