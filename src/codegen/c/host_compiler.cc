#include "codegen/c/host_compiler.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

#include "codegen/runtime/driver_support.h"
#include "codegen/support/file.h"

namespace codegen {
namespace {

namespace fs = std::filesystem;

class TemporaryDirectory {
 public:
  TemporaryDirectory() {
    const char* setting = std::getenv("TMPDIR");
    const fs::path parent = fs::absolute(setting != nullptr && *setting != '\0' ? setting : "/tmp");
    std::string name = parent / "codegen-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
      throw Error(fmt::format("cannot make a folder in {} for the C compiler: {}; set TMPDIR",
                              parent.string(), std::generic_category().message(errno)));
    }
    path_ = name;
  }
  ~TemporaryDirectory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  std::string operator/(const char* name) const { return path_ / name; }

 private:
  fs::path path_;
};

// $CC is the path of a program, which may hold spaces, or else words: "ccache gcc".
std::vector<std::string> CompilerCommand() {
  const char* setting = std::getenv("CC");
  if (setting == nullptr) return {"cc"};
  std::error_code ignored;
  if (fs::is_regular_file(setting, ignored)) return {setting};
  std::vector<std::string> words;
  std::istringstream stream(setting);
  for (std::string word; stream >> word;) words.push_back(word);
  if (words.empty()) words.emplace_back("cc");
  return words;
}

// Runs `command` with its output in `log`. False if it is known to have failed.
bool Run(std::vector<std::string> command, const std::string& log) {
  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw Error(fmt::format("cannot run the C compiler '{}': {}; install gcc or clang, or set CC",
                            command[0], std::generic_category().message(failure)));
  }
  // In a program that ignores SIGCHLD, this waits and then fails with no status.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

}  // namespace

std::string DescribeHostCompiler() {
  const char* search_path = std::getenv("PATH");
  std::string description;
  for (const std::string& word : CompilerCommand()) {
    description += " " + word;
    std::istringstream folders(fmt::format(".:{}", search_path != nullptr ? search_path : ""));
    for (std::string folder; std::getline(folders, folder, ':');) {
      struct stat file = {};
      if (stat((fs::path(folder) / word).c_str(), &file) != 0) continue;
      description += fmt::format(" {}:{}:{}", file.st_ino, file.st_size, file.st_ctime);
    }
  }
  return description;
}

std::string CompileSharedObject(const std::string& source, const std::vector<std::string>& flags) {
  const TemporaryDirectory folder;
  const std::string input = folder / "kernels.c";
  const std::string output = folder / "kernels.so";
  const std::string log = folder / "log";
  if (!(std::ofstream(input) << source << std::flush)) throw Error("cannot write " + input);

  std::vector<std::string> command = CompilerCommand();
  command.insert(command.end(), flags.begin(), flags.end());
  // Without -Bsymbolic, a function of the host program could stand in for one of ours.
  command.insert(command.end(), {"-fPIC", "-shared", "-Wl,-Bsymbolic", "-o", output, input, "-lm"});
  if (!Run(command, log) || !fs::exists(output)) {
    throw BuildFailure(fmt::format("the C compiler '{}'", command[0]), ReadFile(log), source);
  }
  return ReadFile(output);
}

}  // namespace codegen
