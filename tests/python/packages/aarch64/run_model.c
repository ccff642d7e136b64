// Reads an f32[2, 3, 9, 9], and writes the softmax of the f32[2, 8] that a saved model makes of it.

#include <stdio.h>

#include "codegen/runtime/c_api.h"
#include "softmax.h"

int main(int argc, char** argv) {
  static float image[2][3][9][9], logits[2][8], shares[2][8];
  int64_t image_shape[] = {2, 3, 9, 9}, shape[] = {2, 8};
  const DLTensor x = {image, {kDLCPU, 0}, 4, {kDLFloat, 32, 1}, image_shape, NULL, 0};
  const DLTensor y = {logits, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, NULL, 0};
  CodegenModule* module = NULL;
  CodegenCall* call = NULL;
  if (argc != 2 || fread(image, sizeof(image), 1, stdin) != 1) return 2;
  if (codegen_module_load(argv[1], &module) || codegen_call_create(module, "main", &call) ||
      codegen_call_bind_tensor(call, "x", &x) || codegen_call_bind_tensor(call, "y", &y) ||
      codegen_call_launch(call) || codegen_call_wait(call)) {
    fprintf(stderr, "%s\n", codegen_last_error());
    return 1;
  }
  const cg_tensor in = {logits, CG_F32, 2, shape, NULL}, out = {shares, CG_F32, 2, shape, NULL};
  static char workspace[1 << 12];
  cg_context context = {.workspace = workspace, .workspace_bytes = sizeof(workspace)};
  return softmax(&in, &out, &context) != CG_OK || fwrite(shares, sizeof(shares), 1, stdout) != 1;
}
