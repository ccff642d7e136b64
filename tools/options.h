#pragma once

// The options that several commands share, each beside the function that reads it.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "codegen/codegen/build.h"
#include "command.h"

namespace codegen::cli {

Option PluginOption();
void LoadPlugins(const CommandLine& line);

Option FileOption();
Option FuncOption();
// The functions of FILE, or the one that --func names.
Program ReadProgram(const CommandLine& line);
// As ReadProgram, but a file of several functions needs --func.
LoweredFunc ReadFunction(const CommandLine& line);
// The name that --func gives, or the only one of `names`.
std::string ChooseFunction(const CommandLine& line, const std::vector<std::string>& names);

Option TargetOption();
// What --target gives, or the best backend for this machine's CPU.
std::string ReadTarget(const CommandLine& line);

Option SizeOption();
// Each name must be a symbol or an integer parameter of some function of `program`.
std::map<std::string, int64_t> ReadSizes(const CommandLine& line, const Program& program);

Option ScheduleOption();
Option RecordsOption();
// --schedule, --records, and those of --size that `program` can be specialized for.
BuildOptions ReadBuildOptions(const CommandLine& line, const Program& program);
// Those of `sizes` that `program` can be specialized for.
std::map<std::string, int64_t> IndexSizes(std::map<std::string, int64_t> sizes,
                                          const Program& program);

}  // namespace codegen::cli
