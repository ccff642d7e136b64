#include "codegen/codegen/backend.h"
#include "codegen/interp/interpreter.h"

namespace codegen {
namespace {

Target MakeTarget(const TargetSpec& spec) {
  spec.ExpectOptions({});
  Target target;
  target.execution = Execution::kTasks;
  target.types = {std::begin(kTensorTypes), std::end(kTensorTypes)};
  target.storage_types = target.types;
  target.exact_division = true;
  target.flushes_denormals = false;
  return target;
}

}  // namespace

void RegisterInterpreterBackend() {
  RegisterBackend({
      .name = "interp",
      .summary = "the reference interpreter",
      .make_target = MakeTarget,
      .generate = nullptr,
      .execute = [](const LoweredFunc& func, const Arguments& given) { Interpret(func, given); },
  });
}

}  // namespace codegen
