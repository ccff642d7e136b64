// Links only the runtime, and runs the module that module_file_test.cc saves.

#include <dlfcn.h>

#include "codegen/runtime/module.h"

int main(int argc, char** argv) {
  using codegen::Tensor;
  if (argc != 2) return 2;
  float table[] = {3, 4};
  int32_t id = 1;
  float y = 0;
  codegen::Module::Load(argv[1])["lookup"]({{"table", Tensor::Wrap(table, codegen::kF32, {2})},
                                            {"ids", Tensor::Wrap(&id, codegen::kI32, {1})},
                                            {"scale", 2},
                                            {"y", Tensor::Wrap(&y, codegen::kF32, {1})}});
  const bool has_compiler = dlopen("libcodegen_compiler.so", RTLD_LAZY | RTLD_NOLOAD) != nullptr;
  return y == 8 && !has_compiler ? 0 : 1;
}
