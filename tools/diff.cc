#include "diff.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdio>
#include <cstdlib>
#include <memory>

#include "codegen/support/error.h"
#include "codegen/support/file.h"

namespace codegen::cli {
namespace {

// A file without a name of its own, which child processes can open.
class ScratchFile {
 public:
  explicit ScratchFile(const std::string& text) : file_(std::tmpfile()) {
    if (!file_ || std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size() ||
        std::fflush(file_.get()) != 0) {
      throw Error("cannot write a temporary file");
    }
  }

  std::string path() const { return fmt::format("/dev/fd/{}", fileno(file_.get())); }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  std::unique_ptr<std::FILE, Close> file_;
};

}  // namespace

std::string UnifiedDiff(const LabelledText& before, const LabelledText& after) {
  if (before.text == after.text) return "";
  const ScratchFile old_file(before.text);
  const ScratchFile new_file(after.text);
  const ScratchFile result("");
  const std::string command = fmt::format("diff -u --label a --label b {} {} > {}", old_file.path(),
                                          new_file.path(), result.path());
  const int status = std::system(command.c_str());
  if (!WIFEXITED(status) || WEXITSTATUS(status) != 1) {
    throw Error("cannot run `diff`; install diffutils");
  }
  const std::string diff = ReadFile(result.path());
  return fmt::format("--- {}\n+++ {}\n{}", before.label, after.label, diff.substr(diff.find("@@")));
}

}  // namespace codegen::cli
