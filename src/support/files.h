#pragma once

// What module files, the cache and tuning records need beyond codegen/support/file.h.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "codegen/support/file.h"

namespace codegen {

enum class Durability : uint8_t { kSurvivesPowerCut, kSurvivesCrash };

// As WriteFileAtomically, for contents in several pieces.
void ReplaceFile(const std::filesystem::path& path, std::span<const std::string_view> pieces,
                 Durability durability);

struct MappedFile {
  std::string_view contents;
  std::shared_ptr<void> owner;
};
// Read-only. Throws Error, naming the path and the cause.
MappedFile MapFile(const std::filesystem::path& path);

// Keeps out other threads and processes that lock the same folder.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int descriptor_;
};

// The path in the environment variable `setting`, or nothing if that is "off". Without the
// variable it is `name` in the folder that `xdg` names, or else in `fallback` under $HOME.
std::optional<std::filesystem::path> UserPath(const char* setting, const char* xdg,
                                              const char* fallback, const char* name);

}  // namespace codegen
