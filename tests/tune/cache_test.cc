#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

#include "codegen/codegen/backend.h"
#include "codegen/support/file.h"
#include "common/expect.h"
#include "common/scratch.h"
#include "support/disk_cache.h"

namespace codegen {
namespace {

constexpr char kScale[] =
    "func scale(x: i32[n], out y: i32[n]) { parallel i in 0..n { y[i] = 3 * x[i] } }";

class Cache : public testing::Test {
 protected:
  std::vector<std::filesystem::path> Entries() const {
    std::vector<std::filesystem::path> entries;
    for (const auto& file : std::filesystem::directory_iterator(scratch_ / "cache")) {
      if (file.path().extension() == ".cgc") entries.push_back(file.path());
    }
    return entries;
  }

  const ScratchFolder scratch_;
  const ScopedVariable setting_{"CODEGEN_CACHE", scratch_ / "cache"};
};

TEST_F(Cache, HasOneEntryForEachThingThatChangesTheCode) {
  ExpectMatches(kScale, "c");
  ExpectMatches(kScale, "c");
  EXPECT_EQ(Entries().size(), 1);
  ExpectMatches(std::string(kScale).replace(std::string(kScale).find("3 *"), 1, "4"), "c");
  ExpectMatches(kScale, "c:vector_bytes=16");
  ExpectMatches(kScale, "c", {{{"n", 4}}}, {.sizes = {{"n", 4}}});
  ExpectMatches(kScale, "c", {{}}, {.schedules = {{"scale", Schedule::Parse("split i 2")}}});
  EXPECT_EQ(Entries().size(), 5);
  const ScopedVariable compiler("CC", "cc -DANOTHER");
  ExpectMatches(kScale, "c");
  EXPECT_EQ(Entries().size(), 6);
}

TEST_F(Cache, RebuildsACorruptEntry) {
  ExpectMatches(kScale, "c");
  const std::filesystem::path entry = Entries().at(0);
  const std::string sound = ReadFile(entry);
  std::string altered = sound;
  altered[sound.size() / 2] ^= 1;
  for (const std::string& damaged : {std::string(), sound.substr(0, sound.size() / 2), altered}) {
    WriteFileAtomically(entry, damaged);
    ExpectMatches(kScale, "c");
    EXPECT_NE(ReadFile(entry), damaged);
  }
}

TEST_F(Cache, ThatCannotBeWrittenOnlyCostsTime) {
  WriteFileAtomically(scratch_ / "cache", "a file is in the way");
  ExpectMatches(kScale, "c");
}

TEST_F(Cache, StaysBoundedAndWholeUnderConcurrentProcesses) {
  const ScopedVariable limit("CODEGEN_CACHE_MB", "1");
  const auto write_and_read = [](int seed) {
    for (int i = 0; i < 200; ++i) {
      const char letter = static_cast<char>('A' + (i * 7 + seed) % 40);
      const std::string contents(100000, letter);
      const CacheEntry entry = CacheEntry::For({&letter, 1}).value();
      if (entry.Read().value_or(contents) != contents) return 1;
      entry.Write(contents);
    }
    return 0;
  };
  std::vector<pid_t> children;
  for (int seed = 0; seed < 4; ++seed) {
    children.push_back(fork());
    if (children.back() == 0) _exit(write_and_read(seed));
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  uintmax_t bytes = 0;
  for (const auto& entry : Entries()) bytes += std::filesystem::file_size(entry);
  EXPECT_THAT(bytes, testing::AllOf(testing::Gt(0), testing::Le(1 << 20)));
}

}  // namespace
}  // namespace codegen
