#pragma once

// Runs saved modules from C. A function that returns int gives 0, or else -1 and leaves the reason
// in codegen_last_error. No exception leaves any of them.

#include <dlpack/dlpack.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Any thread may use a module.
typedef struct CodegenModule CodegenModule;
// One function of a module with its arguments, for one thread at a time. It keeps the module alive.
typedef struct CodegenCall CodegenCall;

int codegen_module_load(const char* path, CodegenModule** module);
void codegen_module_free(CodegenModule* module);

int codegen_call_create(const CodegenModule* module, const char* function, CodegenCall** call);
void codegen_call_free(CodegenCall* call);

// These set an argument, for all later launches. A tensor is in the host's memory, or in that of
// the module's CUDA device. Its data must outlive the launches; the DLTensor itself need not.
int codegen_call_bind_tensor(CodegenCall* call, const char* name, const DLTensor* tensor);
int codegen_call_bind_int(CodegenCall* call, const char* name, int64_t value);
int codegen_call_bind_uint(CodegenCall* call, const char* name, uint64_t value);
int codegen_call_bind_float(CodegenCall* call, const char* name, double value);

// Checks the arguments, which must all be bound, and enqueues the work.
int codegen_call_launch(CodegenCall* call);
// Waits for the device, and fails if a kernel has raised a fault.
int codegen_call_wait(CodegenCall* call);

// The reason for this thread's last failure. It lasts until the next one.
const char* codegen_last_error(void);

#ifdef __cplusplus
}
#endif
