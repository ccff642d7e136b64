#include "codegen/runtime/c_api.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "codegen/runtime/device.h"
#include "codegen/runtime/module.h"
#include "codegen/support/error.h"
#include "runtime/c_api/dlpack.h"

struct CodegenModule {
  codegen::Module module;
};

struct CodegenCall {
  codegen::Module module;
  codegen::Function function;
  // By parameter. One that is not bound is a null tensor, which a launch refuses by name.
  std::vector<codegen::Argument> arguments;
};

namespace {

using codegen::Error;

// Of a fixed size, so that running out of memory can be reported.
thread_local char last_error[2048];

template <typename Action>
int Guarded(const Action& action) noexcept {
  try {
    action();
    return 0;
  } catch (const std::exception& error) {
    std::snprintf(last_error, sizeof(last_error), "%s", error.what());
  } catch (...) {
    std::snprintf(last_error, sizeof(last_error), "an unknown failure");
  }
  return -1;
}

template <typename T>
T* NotNull(T* pointer, const char* name) {
  if (pointer == nullptr) throw Error(fmt::format("`{}` is null", name));
  return pointer;
}

codegen::Argument& ArgumentOf(CodegenCall* call, const char* name) {
  const std::vector<codegen::Parameter>& all = NotNull(call, "call")->function.parameters();
  const auto found = std::ranges::find(all, NotNull(name, "name"), &codegen::Parameter::name);
  if (found != all.end()) return call->arguments[found - all.begin()];
  throw Error(fmt::format("{}: there is no parameter '{}'", call->function.name(), name));
}

}  // namespace

int codegen_module_load(const char* path, CodegenModule** module) {
  return Guarded([&] {
    *NotNull(module, "module") = nullptr;
    *module = new CodegenModule{codegen::Module::Load(NotNull(path, "path"))};
  });
}

void codegen_module_free(CodegenModule* module) { delete module; }

int codegen_call_create(const CodegenModule* module, const char* function, CodegenCall** call) {
  return Guarded([&] {
    *NotNull(call, "call") = nullptr;
    const codegen::Function found =
        NotNull(module, "module")->module[NotNull(function, "function")];
    *call = new CodegenCall{module->module, found,
                            std::vector<codegen::Argument>(found.parameters().size())};
  });
}

void codegen_call_free(CodegenCall* call) { delete call; }

int codegen_call_bind_tensor(CodegenCall* call, const char* name, const DLTensor* tensor) {
  return Guarded(
      [&] { ArgumentOf(call, name) = codegen::ViewOfDLTensor(*NotNull(tensor, "tensor")); });
}

int codegen_call_bind_int(CodegenCall* call, const char* name, int64_t value) {
  return Guarded([&] { ArgumentOf(call, name) = codegen::Scalar(value); });
}

int codegen_call_bind_uint(CodegenCall* call, const char* name, uint64_t value) {
  return Guarded([&] { ArgumentOf(call, name) = codegen::Scalar(value); });
}

int codegen_call_bind_float(CodegenCall* call, const char* name, double value) {
  return Guarded([&] { ArgumentOf(call, name) = codegen::Scalar(value); });
}

int codegen_call_launch(CodegenCall* call) {
  return Guarded([&] { NotNull(call, "call")->function.Launch(call->arguments); });
}

int codegen_call_wait(CodegenCall* call) {
  return Guarded([&] { NotNull(call, "call")->module.device()->Synchronize(); });
}

const char* codegen_last_error() { return last_error; }
