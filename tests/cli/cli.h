#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <set>
#include <string>

#include "codegen/runtime/tensor.h"
#include "common/scratch.h"

namespace codegen {

// Runs the real program, in a folder of the test's own in which `examples` is a link.
class Cli : public testing::Test {
 protected:
  Cli();

  // These expect status 0 and give standard output.
  std::string Succeeds(const std::string& arguments) const { return Prints(0, arguments); }
  std::string Prints(int status, const std::string& arguments) const;
  // The same for another program than ours.
  std::string Shell(int status, const std::string& command) const;
  // Expects `status`, `cause` in standard error, and that no file appears.
  void Fails(int status, const std::string& arguments, const std::string& cause) const;

  void Write(const std::string& name, const std::string& contents) const;
  void Write(const std::string& name, const Tensor& tensor) const;
  std::string Read(const std::string& name) const;
  Tensor ReadTensor(const std::string& name) const;

 private:
  struct Outcome {
    int status;
    std::string out;
    std::string err;
  };

  Outcome Execute(const std::string& command) const;
  std::set<std::filesystem::path> Files() const;

  ScratchFolder root_;
  std::filesystem::path work_;
};

}  // namespace codegen
