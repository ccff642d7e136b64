#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "codegen/runtime/tensor.h"
#include "command.h"

namespace codegen::cli {

// Writes into `folder` a function, its tensors, and repeat.sh, which checks them on the target with
// the plug-ins of `line`. Gives that script's path.
std::filesystem::path WriteReproducer(const std::filesystem::path& folder, std::string_view source,
                                      const Arguments& arguments, const std::string& target,
                                      const CommandLine& line);

}  // namespace codegen::cli
