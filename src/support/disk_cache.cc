#include "support/disk_cache.h"

#include <fmt/core.h>
#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <fstream>
#include <tuple>
#include <vector>

#include "codegen/support/error.h"
#include "support/files.h"

namespace codegen {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEntryExtension = ".cgc";
// Holds the sum of the entries' sizes, so that a write need not list them.
constexpr char kLedgerName[] = "codegen-cache-size";
constexpr size_t kDigestLength = 32;

int64_t CacheLimit() {
  const char* setting = std::getenv("CODEGEN_CACHE_MB");
  const std::string_view text = setting != nullptr && *setting != '\0' ? setting : "2048";
  int32_t mebibytes = 0;
  if (std::from_chars(text.begin(), text.end(), mebibytes).ptr != text.end() || mebibytes < 1) {
    throw Error(fmt::format("CODEGEN_CACHE_MB is a positive whole number, not '{}'", text));
  }
  return int64_t{mebibytes} << 20;
}

// The payload of the build's note among those of one segment.
std::string FindBuildNote(const char* notes, size_t bytes, size_t alignment) {
  const auto padded = [&](size_t size) { return (size + alignment - 1) / alignment * alignment; };
  for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= bytes;) {
    const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
    const size_t payload = at + padded(sizeof(*note) + note->n_namesz);
    if (note->n_type == NT_GNU_BUILD_ID) return {notes + payload, note->n_descsz};
    at = payload + padded(note->n_descsz);
  }
  return "";
}

}  // namespace

std::string BuildIdOf(const void* address) {
  struct Search {
    uintptr_t address;
    std::string id = {};
  } search{reinterpret_cast<uintptr_t>(address)};
  const auto visit = [](dl_phdr_info* object, size_t /*size*/, void* context) {
    auto& [wanted, id] = *static_cast<Search*>(context);
    const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
    const uintptr_t offset = wanted - object->dlpi_addr;
    const auto holds = [&](const auto& each) { return offset - each.p_vaddr < each.p_memsz; };
    if (std::ranges::none_of(segments, holds)) return 0;
    for (const auto& segment : segments) {
      if (segment.p_type != PT_NOTE) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
      id += FindBuildNote(reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr),
                          segment.p_memsz, std::max<size_t>(segment.p_align, 4));
    }
    return 1;
  };
  dl_iterate_phdr(visit, &search);
  return search.id;
}

std::optional<CacheEntry> CacheEntry::For(std::string_view key) {
  static const std::string kBuild = BuildIdOf(kLedgerName);
  const auto folder = UserPath("CODEGEN_CACHE", "XDG_CACHE_HOME", ".cache", "codegen");
  if (!folder || kBuild.empty()) return std::nullopt;
  return CacheEntry(*folder / (Digest(kBuild + Digest(key)) += kEntryExtension), CacheLimit());
}

std::optional<fs::path> CacheEntry::Find() const {
  std::error_code error;
  // The time says which entries were used last.
  fs::last_write_time(path_, fs::file_time_type::clock::now(), error);
  return fs::is_regular_file(path_, error) ? std::optional(path_) : std::nullopt;
}

std::optional<std::string> CacheEntry::Read() const {
  if (!Find()) return std::nullopt;
  try {
    std::string contents = ReadFile(path_);
    const std::string digest = contents.substr(0, kDigestLength);
    if (Digest(contents.erase(0, kDigestLength)) == digest) return contents;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void CacheEntry::Write(std::string_view contents) const {
  const std::string digest = Digest(contents);
  const std::string_view pieces[] = {digest, contents};
  Store(std::ssize(contents),
        [&](const fs::path& path) { ReplaceFile(path, pieces, Durability::kSurvivesCrash); });
}

void CacheEntry::Store(int64_t bytes, const std::function<void(const fs::path&)>& write) const {
  if (bytes > limit_ / 2) return;
  try {
    // Entries are code, so no one else may write here.
    if (fs::create_directories(path_.parent_path())) {
      fs::permissions(path_.parent_path(), fs::perms::owner_all);
    }
    write(path_);
    Account(static_cast<int64_t>(fs::file_size(path_)));
  } catch (const std::runtime_error&) {
    return;
  }
}

void CacheEntry::Account(int64_t bytes) const {
  const FolderLock lock(path_.parent_path());
  const fs::path ledger = path_.parent_path() / kLedgerName;
  std::ifstream known(ledger);
  known.imbue(std::locale::classic());
  int64_t total = 0;
  const bool fits = known >> total && total >= 0 && total <= limit_ - bytes;
  std::ofstream(ledger) << std::to_string(fits ? total + bytes : Evict());
}

// Removes the entries that were used longest ago, and gives the size of the rest.
int64_t CacheEntry::Evict() const {
  const auto an_hour_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  std::vector<std::tuple<fs::file_time_type, int64_t, fs::path>> entries;
  int64_t total = 0;
  std::error_code error;
  for (const fs::directory_entry& file : fs::directory_iterator(path_.parent_path())) {
    const std::string name = file.path().filename();
    const fs::file_time_type used = file.last_write_time(error);
    const auto bytes = static_cast<int64_t>(file.file_size(error));
    if (error) continue;
    // What a killed writer has left.
    if (name.starts_with(".codegen-") && used < an_hour_ago) fs::remove(file, error);
    if (file.path().extension() != kEntryExtension) continue;
    entries.emplace_back(used, bytes, file.path());
    total += bytes;
  }
  std::ranges::sort(entries);
  for (const auto& [used, bytes, path] : entries) {
    if (total <= limit_ / 4 * 3) break;
    fs::remove(path, error);
    total -= bytes;
  }
  return total;
}

}  // namespace codegen
