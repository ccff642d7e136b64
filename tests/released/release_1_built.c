// Uses the header that the first release wrote for code built ahead of time.

#include <stddef.h>

#include "twice.h"

int main(void) {
  int32_t value = 21, result = 0;
  const int64_t shape = 1;
  const cg_tensor x = {&value, CG_I32, 1, &shape, NULL}, y = {&result, CG_I32, 1, &shape, NULL};
  cg_context context = {0};
  return built_twice(&x, &y, &context) != CG_OK || result != 42;
}
