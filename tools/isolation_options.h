#pragma once

// The options of commands that run a target in worker processes and leave reproducers.

#include <string>
#include <vector>

#include "codegen/testing/fuzz.h"
#include "command.h"

namespace codegen::cli {

Option JobsOption();
Option TimeoutOption();
WorkerOptions ReadWorkerOptions(const CommandLine& line);

// "--plugin" and "LIB.so" for each one given.
std::vector<std::string> PluginWords(const CommandLine& line);

}  // namespace codegen::cli
