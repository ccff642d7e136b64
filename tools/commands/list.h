#pragma once

#include "command.h"

// The functions that define the commands, in the order of the help.
// clang-format off
#define CODEGEN_COMMANDS(X) \
  X(DevicesCommand)         \
  X(EmitCommand)            \
  X(RunCommand)             \
  X(CheckCommand)           \
  X(BenchCommand)           \
  X(TuneCommand)            \
  X(BuildCommand)           \
  X(ConformCommand)         \
  X(FuzzCommand)            \
  X(ReduceCommand)
// clang-format on

namespace codegen::cli {

#define CODEGEN_DECLARE_COMMAND(function) Command function();
CODEGEN_COMMANDS(CODEGEN_DECLARE_COMMAND)
#undef CODEGEN_DECLARE_COMMAND

}  // namespace codegen::cli
