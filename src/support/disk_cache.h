#pragma once

// The compile cache: a folder of files that are named after their keys. docs/cache.md describes it.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace codegen {

// One key's place in the cache. A cache that cannot be read or written only misses.
class CacheEntry {
 public:
  // Nothing if the cache is off. The key need not name the build of this library.
  static std::optional<CacheEntry> For(std::string_view key);

  // Nothing if the entry is missing or damaged.
  std::optional<std::string> Read() const;
  void Write(std::string_view contents) const;

  // For a format with a checksum of its own. `write` replaces the file atomically.
  std::optional<std::filesystem::path> Find() const;
  void Store(int64_t bytes, const std::function<void(const std::filesystem::path&)>& write) const;

 private:
  CacheEntry(std::filesystem::path path, int64_t limit) : path_(std::move(path)), limit_(limit) {}

  void Account(int64_t bytes) const;
  int64_t Evict() const;

  std::filesystem::path path_;
  int64_t limit_;
};

// The linker's hash of the library or program that holds `address`, or "" if it has none.
std::string BuildIdOf(const void* address);

}  // namespace codegen
