// Runs the module that module_file_test.cc saves, from C99 and with only the runtime.

#include <stdio.h>
#include <string.h>

#include "codegen/runtime/c_api.h"

#define REQUIRE(condition) \
  if (!(condition)) return fprintf(stderr, "line %d: %s\n", __LINE__, codegen_last_error()), 1
#define REQUIRE_ERROR(call, text) REQUIRE((call) == -1 && strstr(codegen_last_error(), text))

int main(int argc, char** argv) {
  float table[] = {-1, 3, -1, 4};
  int32_t ids[] = {1, 0};
  float y[] = {0, 0};
  int64_t two = 2;
  const DLDevice host = {kDLCPU, 0};
  const DLDataType f32 = {kDLFloat, 32, 1};
  const DLTensor odd_elements = {table, host, 1, f32, &two, &two, sizeof(float)};
  const DLTensor ids_tensor = {ids, host, 1, {kDLInt, 32, 1}, &two, NULL, 0};
  DLTensor y_tensor = {y, host, 1, f32, &two, NULL, 0};
  CodegenModule* module = NULL;
  CodegenCall* call = NULL;

  REQUIRE(argc == 2);
  REQUIRE_ERROR(codegen_module_load(argv[0], &module), "not a codegen module");
  REQUIRE_ERROR(codegen_module_load(NULL, &module), "`path` is null");
  REQUIRE(codegen_module_load(argv[1], &module) == 0);
  REQUIRE_ERROR(codegen_call_create(module, "other", &call), "the functions are: lookup");
  REQUIRE(codegen_call_create(module, "lookup", &call) == 0);
  codegen_module_free(module);

  REQUIRE(codegen_call_bind_tensor(call, "table", &odd_elements) == 0);
  REQUIRE(codegen_call_bind_tensor(call, "ids", &ids_tensor) == 0);
  REQUIRE(codegen_call_bind_tensor(call, "y", &y_tensor) == 0);
  REQUIRE_ERROR(codegen_call_launch(call), "argument 'scale'");
  REQUIRE_ERROR(codegen_call_bind_int(call, "size", 1), "no parameter 'size'");
  REQUIRE(codegen_call_bind_float(call, "scale", 0.5) == 0);
  REQUIRE(codegen_call_launch(call) == 0 && codegen_call_wait(call) == 0);
  REQUIRE(y[0] == 2 && y[1] == 1.5);

  ids[0] = 2;
  REQUIRE(codegen_call_launch(call) != 0 || codegen_call_wait(call) != 0);
  REQUIRE(strstr(codegen_last_error(), "table"));
  ids[0] = 0;
  REQUIRE(codegen_call_bind_uint(call, "scale", 3) == 0);
  REQUIRE(codegen_call_launch(call) == 0 && codegen_call_wait(call) == 0 && y[0] == 9);

  y_tensor.dtype.lanes = 4;
  REQUIRE_ERROR(codegen_call_bind_tensor(call, "y", &y_tensor), "4 lanes");
  y_tensor.dtype = f32;
  y_tensor.device.device_type = kDLMetal;
  REQUIRE_ERROR(codegen_call_bind_tensor(call, "y", &y_tensor), "device type 8");
  codegen_call_free(call);
  return 0;
}
