// Damages the examples at random. Each result must be refused at a place in it, or round-trip.

#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>
#include <random>
#include <string>
#include <vector>

#include "codegen/ir/text.h"
#include "codegen/support/file.h"
#include "common/environment.h"

namespace codegen {
namespace {

using Words = std::vector<std::string>;

// Runs of letters and digits, and each other character alone.
Words SplitWords(const std::string& text) {
  Words words;
  bool in_word = false;
  for (const char c : text) {
    const bool is_word = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
    if (!is_word || !in_word) words.emplace_back();
    words.back() += c;
    in_word = is_word;
  }
  return words;
}

class TextMutator {
 public:
  TextMutator() {
    std::vector<std::filesystem::path> paths(
        std::filesystem::directory_iterator(SourceDir() / "examples"), {});
    std::ranges::sort(paths);
    for (const std::filesystem::path& path : paths) {
      if (path.extension() == ".ir") samples_.push_back(SplitWords(Print(ParseFile(path))));
    }
    samples_.push_back(SplitWords(ReadFile(SourceDir() / "tests/ir/everything.ir")));
  }

  std::string Next() {
    Words words = Pick(samples_);
    for (size_t edits = 1 + random_() % 2; edits > 0; --edits) Edit(words);
    std::string text;
    for (const std::string& word : words) text += word;
    return text;
  }

 private:
  template <typename T>
  const T& Pick(const std::vector<T>& items) {
    return items[random_() % items.size()];
  }

  void Edit(Words& words) {
    static const Words kOddWords = {"9223372036854775807",
                                    "-1",
                                    "0",
                                    "1e999",
                                    "0x",
                                    "nan(1)",
                                    "f32x64",
                                    "u8x65",
                                    "`",
                                    "\"\\",
                                    "exact",
                                    "..",
                                    "where"};
    std::string& word = words[random_() % words.size()];
    const size_t kind = random_() % 8;
    if (kind == 0) word.clear();
    if (kind == 1) word += static_cast<char>(random_());
    if (kind == 2) word = Pick(kOddWords);
    if (kind == 3) word += Pick(words);
    if (kind == 4) word = Pick(Pick(samples_));
    if (kind == 5) std::swap(word, words[random_() % words.size()]);
    if (kind == 6) word = Pick(words);
    if (kind == 7) words.resize(1 + random_() % words.size());
  }

  std::mt19937 random_{11};
  std::vector<Words> samples_;
};

TEST(Mutation, DamagedTextIsRefusedAtAPlaceOrRoundTrips) {
  TextMutator mutator;
  const int count = IsFullRun() ? 300000 : 4000;
  int accepted = 0;
  for (int i = 0; i < count; ++i) {
    const std::string text = mutator.Next();
    SCOPED_TRACE(text);
    std::string printed;
    try {
      printed = Print(Parse(text));
    } catch (const SourceError& error) {
      const bool is_binary = text.find('\0') != std::string::npos;
      ASSERT_TRUE(error.location() || is_binary) << error.what();
      continue;
    }
    ASSERT_EQ(Print(Parse(printed)), printed);
    ++accepted;
  }
  EXPECT_GT(accepted, count / 50);
}

}  // namespace
}  // namespace codegen
