// A plug-in whose backend computes nothing, so that `check` has a mismatch to report.

#include "codegen/codegen/backend.h"

CODEGEN_PLUGIN() {
  using namespace codegen;
  RegisterBackend({.name = "idle",
                   .summary = "leaves its outputs as they were",
                   .make_target = [](const TargetSpec&) { return Target(); },
                   .generate = {},
                   .execute = [](const LoweredFunc&, const Arguments&) {}});
}
