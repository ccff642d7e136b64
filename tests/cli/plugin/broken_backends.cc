// A plug-in whose backends go wrong, so that `check` and `conform` have something to report.

#include <unistd.h>

#include <cstdlib>
#include <string>

#include "codegen/codegen/backend.h"
#include "codegen/interp/interpreter.h"
#include "codegen/ir/text.h"

namespace {

void RunFragile(const codegen::LoweredFunc& func, const codegen::Arguments& arguments) {
  const std::string text = Print(func);
  if (text.find("clz(") != std::string::npos) std::abort();
  while (text.find("erfc(") != std::string::npos) pause();
  Interpret(func, arguments);
}

}  // namespace

CODEGEN_PLUGIN() {
  using namespace codegen;
  const auto minimal_target = [](const TargetSpec&) { return Target(); };
  RegisterBackend({.name = "idle",
                   .summary = "leaves its outputs as they were",
                   .make_target = minimal_target,
                   .generate = {},
                   .execute = [](const LoweredFunc&, const Arguments&) {}});
  RegisterBackend({.name = "fragile",
                   .summary = "crashes on clz and hangs on erfc",
                   .make_target = minimal_target,
                   .generate = {},
                   .execute = RunFragile});
}
