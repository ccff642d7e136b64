#include "codegen/support/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "codegen/support/error.h"
#include "support/files.h"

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

bool WriteAll(std::FILE* file, std::span<const std::string_view> pieces) {
  const auto write = [&](std::string_view piece) {
    return piece.empty() || std::fwrite(piece.data(), piece.size(), 1, file) == 1;
  };
  return std::ranges::all_of(pieces, write) && std::fflush(file) == 0;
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
  ReplaceFile(path, {&contents, 1}, Durability::kSurvivesPowerCut);
}

void ReplaceFile(const std::filesystem::path& path, std::span<const std::string_view> pieces,
                 Durability durability) {
  std::error_code ignored;
  // A device or a pipe, such as /dev/stdout, must be written and not replaced.
  if (std::filesystem::is_other(path, ignored)) {
    const File file(std::fopen(path.c_str(), "wbe"));
    if (!file || !WriteAll(file.get(), pieces)) throw Failure("write", path);
    return;
  }
  // Through a symbolic link, it is the link's target that is replaced.
  std::filesystem::path final_path = std::filesystem::canonical(path, ignored);
  if (final_path.empty()) final_path = path;
  const std::filesystem::path temporary =
      final_path.parent_path() / fmt::format(".codegen-{:08x}.tmp", std::random_device{}());
  const File file(std::fopen(temporary.c_str(), "wbxe"));
  if (!file) throw Failure("write", path);
  if (!WriteAll(file.get(), pieces) ||
      (durability == Durability::kSurvivesPowerCut && fsync(fileno(file.get())) != 0) ||
      std::rename(temporary.c_str(), final_path.c_str()) != 0) {
    const int cause = errno;
    std::filesystem::remove(temporary, ignored);
    errno = cause;
    throw Failure("write", path);
  }
}

std::string Digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

MappedFile MapFile(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored) ||
      std::filesystem::is_empty(path, ignored)) {
    // A pipe cannot be mapped.
    constexpr int64_t kMaxUnmappedBytes = int64_t{1} << 30;
    const auto contents = std::make_shared<std::string>(ReadFile(path, kMaxUnmappedBytes));
    return {*contents, contents};
  }
  const File file(std::fopen(path.c_str(), "rbe"));
  struct stat status = {};
  if (!file || fstat(fileno(file.get()), &status) != 0) throw Failure("read", path);
  const size_t bytes = status.st_size;
  void* data = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (data == MAP_FAILED) throw Failure("read", path);
  return {{static_cast<const char*>(data), bytes},
          {data, [bytes](void* at) { munmap(at, bytes); }}};
}

FolderLock::FolderLock(const std::filesystem::path& folder)
    : descriptor_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw Failure("open", folder);
  while (flock(descriptor_, LOCK_EX) != 0 && errno == EINTR) {
  }
}

FolderLock::~FolderLock() {
  // Closing would not release it while a child of fork has the descriptor.
  flock(descriptor_, LOCK_UN);
  close(descriptor_);
}

std::optional<std::filesystem::path> UserPath(const char* setting, const char* xdg,
                                              const char* fallback, const char* name) {
  const auto variable = [](const char* variable_name) {
    const char* value = std::getenv(variable_name);
    return std::filesystem::path(value != nullptr ? value : "");
  };
  if (variable(setting) == "off") return std::nullopt;
  if (!variable(setting).empty()) return variable(setting);
  if (!variable(xdg).empty()) return variable(xdg) / name;
  if (!variable("HOME").empty()) return variable("HOME") / fallback / name;
  return std::nullopt;
}

}  // namespace codegen
