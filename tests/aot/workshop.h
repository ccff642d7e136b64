#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "codegen/ir/nodes.h"
#include "codegen/runtime/tensor.h"
#include "common/scratch.h"

namespace codegen {

// A temporary folder in which generated code is compiled with driver.c, and run.
class Workshop {
 public:
  std::filesystem::path operator/(const std::string& name) const { return folder_ / name; }

  // Runs a shell command in the folder, and gives what it printed. Throws Error if it fails.
  std::string Shell(const std::string& command) const;

  // Writes driver.c and calls.c, the rest of a program that runs the functions of k.h.
  void WriteDriver(const Program& program) const;
  // Runs `func` by `command`, which starts such a program, and gives its outputs.
  std::vector<Tensor> Call(const std::string& command, const LoweredFunc& func,
                           const Arguments& arguments) const;

 private:
  ScratchFolder folder_;
};

}  // namespace codegen
