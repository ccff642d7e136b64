// Links the runtime alone, and runs the `sum` of a saved module.

#include <array>

#include "codegen/runtime/module.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::array<int, 4> values = {1, 2, 3, 4};
  const auto x = codegen::Tensor::Wrap(values.data(), codegen::kI32, {values.size()});
  return *codegen::Module::Load(argv[1])["sum"]({{"x", x}})[0].data<int>() == 10 ? 0 : 1;
}
