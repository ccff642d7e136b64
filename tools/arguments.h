#pragma once

#include <string>
#include <vector>

#include "codegen/ir/nodes.h"
#include "codegen/runtime/module.h"
#include "command.h"

namespace codegen::cli {

Option ArgOption();
// The tensors and numbers that --arg gives, on the host.
Arguments ReadArguments(const CommandLine& line, const std::vector<Parameter>& parameters);

std::vector<Parameter> ParametersOf(const LoweredFunc& func);
// Throws Error, listing the parameters, if there is none of that name.
const Parameter& FindParameter(const std::vector<Parameter>& parameters, const std::string& name);

// "softmax(x: f32[3, 5], alpha = 2)".
std::string DescribeCall(const LoweredFunc& func, const Arguments& arguments);

}  // namespace codegen::cli
