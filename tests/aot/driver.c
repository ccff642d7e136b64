/* Calls one function of k.h. The arguments come from stdin, and every tensor goes to stdout. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "k.h"

enum { kMaxArguments = 16, kMaxRank = 8 };

/* A scalar is a tensor of rank 0. */
typedef struct {
  int64_t type, rank, bytes, shape[kMaxRank];
} description;

/* The test writes this one, for the functions of k.h. */
cg_status call(const char* name, const cg_tensor* arguments, cg_context* context);

static void backwards(void* pool, int32_t count, void (*work)(void*, int32_t), void* job) {
  (void)pool;
  while (count > 0) work(job, --count);
}

int main(int argc, char** argv) {
  static description described[kMaxArguments];
  static cg_tensor tensors[kMaxArguments];
  static cg_context context = {.parallel_for = backwards, .threads = 3};
  if (argc != 2) return 2;
  int count = 0;
  for (; fread(&described[count], sizeof(description), 1, stdin) == 1; ++count) {
    const description* next = &described[count];
    void* data = malloc(next->bytes);
    if (fread(data, 1, next->bytes, stdin) != (size_t)next->bytes) return 2;
    tensors[count] = (cg_tensor){data, (int32_t)next->type, (int32_t)next->rank, next->shape, NULL};
  }
  cg_status status = call(argv[1], tensors, &context);
  if (status == CG_NEEDS_WORKSPACE) {
    context.workspace = malloc(context.workspace_needed);
    context.workspace_bytes = context.workspace_needed;
    memset(context.workspace, 0xff, context.workspace_bytes);
    status = call(argv[1], tensors, &context);
  }
  if (status != CG_OK) fprintf(stderr, "%s\n", context.message);
  for (int i = 0; i < count; ++i) fwrite(tensors[i].data, 1, described[i].bytes, stdout);
  return status == CG_OK ? 0 : 1;
}
