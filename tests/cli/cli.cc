#include "cli/cli.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "codegen/support/file.h"
#include "common/environment.h"
#include "formats/tensor_file.h"

namespace codegen {
namespace {

namespace fs = std::filesystem;

std::string OurCommand(const std::string& arguments) {
  return fmt::format("'{}' {}", (BinaryDir() / "bin/codegen").string(), arguments);
}

}  // namespace

Cli::Cli() : work_(root_ / "work") {
  fs::create_directories(work_);
  fs::create_directory_symlink(fs::absolute(SourceDir()) / "examples", work_ / "examples");
  fs::create_symlink(BinaryDir() / "lib/libcli_test_plugin.so", work_ / "idle.so");
}

Cli::Outcome Cli::Execute(const std::string& command) const {
  const std::string script =
      fmt::format(R"(cd "{}" && exec >../out 2>../err && exec {})", work_.string(), command);
  const int status = std::system(script.c_str());
  Outcome outcome{WIFEXITED(status) ? WEXITSTATUS(status) : -1, ReadFile(root_ / "out"),
                  ReadFile(root_ / "err")};
  // A sanitizer's report ends the program with status 1, as a refusal does.
  EXPECT_THAT(outcome.err, testing::Not(testing::HasSubstr("Sanitizer"))) << command;
  return outcome;
}

std::set<fs::path> Cli::Files() const { return {fs::directory_iterator(work_), {}}; }

std::string Cli::Prints(int status, const std::string& arguments) const {
  return Shell(status, OurCommand(arguments));
}

std::string Cli::Shell(int status, const std::string& command) const {
  const Outcome outcome = Execute(command);
  EXPECT_EQ(outcome.status, status) << command << '\n' << outcome.out << outcome.err;
  return outcome.out;
}

void Cli::Fails(int status, const std::string& arguments, const std::string& cause) const {
  SCOPED_TRACE(arguments);
  const std::set<fs::path> before = Files();
  const Outcome outcome = Execute(OurCommand(arguments));
  EXPECT_EQ(outcome.status, status);
  EXPECT_THAT(outcome.err, testing::HasSubstr(cause));
  EXPECT_EQ(Files(), before);
}

void Cli::Write(const std::string& name, const std::string& contents) const {
  WriteFileAtomically(work_ / name, contents);
}

void Cli::Write(const std::string& name, const Tensor& tensor) const {
  Write(name, cli::EncodeTensorFile(name, tensor));
}

std::string Cli::Read(const std::string& name) const { return ReadFile(work_ / name); }

Tensor Cli::ReadTensor(const std::string& name) const { return cli::ReadTensorFile(work_ / name); }

}  // namespace codegen
