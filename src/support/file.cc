#include "codegen/support/file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

#include "codegen/support/error.h"

namespace codegen {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

Error Failure(std::string_view action, const std::filesystem::path& path) {
  return Error(fmt::format("cannot {} {}: {}", action, path.string(),
                           std::generic_category().message(errno)));
}

bool WriteAll(std::FILE* file, std::string_view contents) {
  return std::fwrite(contents.data(), 1, contents.size(), file) == contents.size() &&
         std::fflush(file) == 0;
}

}  // namespace

std::string ReadFile(const std::filesystem::path& path, int64_t max_bytes) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw Failure("read", path);
  std::string contents;
  std::array<char, 1 << 16> chunk{};
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    contents.append(chunk.data(), count);
    if (std::ssize(contents) > max_bytes) {
      throw Error(fmt::format("{} is longer than the limit of {} bytes", path.string(), max_bytes));
    }
  }
  if (std::ferror(file.get()) != 0) throw Failure("read", path);
  return contents;
}

void WriteFileAtomically(const std::filesystem::path& path, std::string_view contents) {
  std::error_code ignored;
  // A device or a pipe, such as /dev/stdout, must be written and not replaced.
  if (std::filesystem::is_other(path, ignored)) {
    const File file(std::fopen(path.c_str(), "wbe"));
    if (!file || !WriteAll(file.get(), contents)) throw Failure("write", path);
    return;
  }
  // Through a symbolic link, it is the link's target that is replaced.
  std::filesystem::path final_path = std::filesystem::canonical(path, ignored);
  if (final_path.empty()) final_path = path;
  const std::filesystem::path temporary =
      final_path.parent_path() / fmt::format(".codegen-{:08x}.tmp", std::random_device{}());
  const File file(std::fopen(temporary.c_str(), "wbxe"));
  if (!file) throw Failure("write", path);
  if (!WriteAll(file.get(), contents) || fsync(fileno(file.get())) != 0 ||
      std::rename(temporary.c_str(), final_path.c_str()) != 0) {
    const int cause = errno;
    std::filesystem::remove(temporary, ignored);
    errno = cause;
    throw Failure("write", path);
  }
}

}  // namespace codegen
